// Bundles the CLI and every workspace that it imports, so that the repository root is the one installable package.
import { bundle } from '../../../scripts/bundle.ts';

await bundle({ entries: { main: 'src/main.ts' }, outputDirectory: '../../dist/cli', inlineWorkspaces: true });
