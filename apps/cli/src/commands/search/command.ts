import { SearchOperations } from '@toolgate/contracts/catalog';
import type { Command } from 'commander';
import { formatExamples, formatTable } from '../../output/output.ts';
import { createAdminCommand, parseCount } from '../../admin-client/admin-command.ts';

export function createSearchCommand(): Command {
  return createAdminCommand('search <query...>', 'find tools; exits with 1 when none matches', {
    run: (client, words, { top }: { top: number }) =>
      client.request(SearchOperations.find, { query: words.join(' '), top_k: top }),
    format: (hits) =>
      formatTable(
        hits,
        {
          tool: (hit) => hit.tool_id,
          confidence: (hit) => hit.confidence.toFixed(2),
          description: (hit) => hit.description,
        },
        'No tool matches.',
      ),
    hasFailed: (hits) => hits.length === 0,
  })
    .option('-n, --top <count>', 'how many hits at most', parseCount, 5)
    .addHelpText(
      'after',
      formatExamples('toolgate search add two numbers', 'toolgate search --key $KEY --json open a pull request'),
    );
}
