import { z } from 'zod';

const PathListSchema = z.array(z.string().min(1)).optional();

const SandboxOptionsSchema = z.strictObject({
  read_paths: PathListSchema.describe('Confines the server to reading these paths, `write_paths` and system files'),
  write_paths: PathListSchema.describe('Confines the server to writing these paths'),
  network: z.boolean().optional().describe('False denies every socket but Unix sockets'),
  mount_namespace: z.boolean().optional().describe('False adds Landlock path rules, which also cover a replaced file'),
  allow_signals: z.boolean().optional().describe('Lets the server signal other processes, as before Linux 6.12'),
});
export type SandboxOptions = z.infer<typeof SandboxOptionsSchema>;

export const SandboxSchema = z.union([z.boolean(), SandboxOptionsSchema]);

/** Whether the setting protects less than the default does. */
export function weakensSandbox(sandbox: z.infer<typeof SandboxSchema> | undefined): boolean {
  return sandbox === false || (typeof sandbox === 'object' && sandbox.allow_signals === true);
}
