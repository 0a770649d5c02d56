import {
  startPostgres,
  startToolgate,
  type TestPostgres,
  type Toolgate,
  type ToolgateOptions,
} from '@toolgate/testkit';

export const MODES = ['embedded', 'cluster'] as const;
export type Mode = (typeof MODES)[number];

/** Starts a dedicated deployment for one scenario, with one replica of each service. */
export async function startDeployment(
  stack: AsyncDisposableStack,
  options: ToolgateOptions & { mode: Mode },
): Promise<{ gateway: Toolgate; postgres: TestPostgres | undefined }> {
  const postgres =
    options.mode === 'cluster' ? stack.adopt(await startPostgres(), (server) => server.remove()) : undefined;
  const gateway = stack.adopt(await startToolgate({ ...options, databaseUrl: postgres?.url }), (started) =>
    started.stop(),
  );
  return { gateway, postgres };
}
