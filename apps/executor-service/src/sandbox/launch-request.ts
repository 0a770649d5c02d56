import type { ProtectedPaths } from '@toolgate/config';
import type { SandboxOptions } from '@toolgate/contracts/executor';

/** Prefixes the server's variables, so that `NODE_OPTIONS` or `LD_PRELOAD` cannot run code in the launcher. */
export const VARIABLE_PREFIX = 'SERVER_';
/** The launcher writes why it failed to this descriptor. A successful exec closes it. */
export const STATUS_DESCRIPTOR = 3;
export const SANDBOX_OPT_OUT = 'To run it without a sandbox, set `sandbox: false` on the server in the config file';

export interface LaunchRequest {
  cwd: string;
  options: SandboxOptions;
  protectedPaths: ProtectedPaths;
  /** Whether the mount namespace alone protects `protectedPaths`, without Landlock rules for them. */
  reliesOnNamespace: boolean;
  /** Created as the server's `TMPDIR` when the system's is not writable. */
  temporaryDirectory: string;
}
