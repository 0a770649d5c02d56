import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { HttpClient } from '@toolgate/client/http';
import type { Settings } from '@toolgate/config';
import { ServerOperations, type ServerView } from '@toolgate/contracts/catalog';
import { findConfiguredMasterKey, listEnvFiles } from '@toolgate/service-runtime/bootstrap';
import { ROOT } from '@toolgate/service-runtime/command-line';
import type { Finding } from './finding.ts';
import { checkAgents } from './registry.ts';

// `npx` and `uvx` servers install themselves on first use.
const DISCOVERY_TIMEOUT_MS = 60_000;

function toFinding(server: ServerView): Finding {
  const check = `server ${server.server_name}`;
  if (server.disabled) return { check, status: 'warning', message: 'disabled' };
  if (server.status === 'healthy') return { check, status: 'ok', message: `${server.tool_count} tools` };
  if (!isDiscoveryPending(server) && server.status === 'unknown')
    return { check, status: 'ok', message: 'listed for each caller, so not checked' };
  const mend =
    server.transport === 'stdio' ? 'Run its command manually, with its env.' : 'Check its url and credentials.';
  return { check, status: 'problem', message: server.health_check_error ?? 'It did not respond.', mend };
}

function isDiscoveryPending({ status, disabled, list_per_caller, oauth2_flow }: ServerView): boolean {
  return status === 'unknown' && !disabled && !list_per_caller && oauth2_flow !== 'authorization_code';
}

async function waitForDiscovery(client: HttpClient): Promise<ServerView[]> {
  for (const deadline = Date.now() + DISCOVERY_TIMEOUT_MS; ; await sleep(200)) {
    const servers = await client.request(ServerOperations.list, {});
    if (!servers.some(isDiscoveryPending) || Date.now() > deadline) return servers;
  }
}

/** Checks the config's servers and agents through a temporary Toolgate process, which connects exactly as `serve` does. */
export async function checkUpstreams(settings: Settings, dataDir: string): Promise<Finding[]> {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'toolgate-doctor-'));
  const masterKey = findConfiguredMasterKey(settings.current) ?? `sk-${randomUUID()}`;
  const env = {
    ...process.env,
    NATS_URL: '',
    DATABASE_URL: '',
    LITELLM_MASTER_KEY: masterKey,
    TOOLGATE_LOG_LEVEL: 'silent',
    TOOLGATE_PROTECTED_PATHS: [process.env.TOOLGATE_PROTECTED_PATHS, dataDir, ...listEnvFiles()].join(delimiter),
  };
  const args = ['serve', '--config', settings.file, '--data-dir', directory.path, '--host', '127.0.0.1', '--port', '0'];
  const child = spawn(process.execPath, [join(ROOT, 'bin/toolgate.js'), ...args], { env });
  const [closed, errorOutput] = [once(child, 'close'), text(child.stderr)];
  try {
    for await (const line of createInterface({ input: child.stdout })) {
      const url = /listening on (\S+)/.exec(line)?.[1];
      if (!url) continue;
      const client = new HttpClient(url, masterKey);
      return [...(await waitForDiscovery(client)).map(toFinding), ...(await checkAgents(client, settings))];
    }
    return [{ check: 'servers', status: 'problem', message: (await errorOutput).trim() }];
  } catch (error) {
    return [
      {
        check: 'servers',
        status: 'warning',
        message: `They could not be checked from here. ${(error as Error).message}`,
      },
    ];
  } finally {
    child.kill();
    await closed;
  }
}
