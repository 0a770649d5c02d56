import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '@nats-io/transport-node';
import { parseNatsUrl } from '@toolgate/messaging';
import type { Settings } from '@toolgate/config';
import { openEmbedder } from '@toolgate/embeddings';
import { createLogger } from '@toolgate/telemetry';
import { DataDirectory } from '@toolgate/service-runtime/bootstrap';
import { Client } from 'pg';
import type { Finding } from './finding.ts';

const TIMEOUT_MS = 5_000;

function getErrorMessage(error: unknown): string {
  return (error as Error).message || String((error as NodeJS.ErrnoException).code);
}

function checkDataDirectory(dataDir: string): Finding {
  const check = 'database';
  if (!existsSync(dataDir)) return { check, status: 'ok', message: `embedded; the first start creates ${dataDir}` };
  try {
    new DataDirectory(dataDir).release();
    return { check, status: 'ok', message: `embedded, in ${dataDir}` };
  } catch (error) {
    return {
      check,
      status: getErrorMessage(error).startsWith('Another') ? 'warning' : 'problem',
      message: getErrorMessage(error),
    };
  }
}

export async function checkDatabase(dataDir: string): Promise<Finding> {
  const check = 'database';
  if (!process.env.DATABASE_URL) return checkDataDirectory(dataDir);
  let client: Client | undefined;
  try {
    client = new Client({ connectionString: process.env.DATABASE_URL, connectionTimeoutMillis: TIMEOUT_MS });
    await client.connect();
    const { rows } = await client.query(`SELECT default_version FROM pg_available_extensions WHERE name = 'vector'`);
    if (rows[0]) return { check, status: 'ok', message: `Postgres with pgvector ${rows[0].default_version}` };
    return { check, status: 'problem', message: 'Postgres has no pgvector.', mend: 'Install pgvector on the server.' };
  } catch (error) {
    return {
      check,
      status: 'problem',
      message: getErrorMessage(error),
      mend: 'Check DATABASE_URL, and that Postgres is running.',
    };
  } finally {
    await client?.end();
  }
}

export async function checkBus(settings: Settings): Promise<Finding> {
  const check = 'bus';
  const { NATS_URL: url, TOOLGATE_NATS_CA_FILE: caFile } = process.env;
  if (!url) return { check, status: 'ok', message: 'in this process, as NATS_URL is not set' };
  try {
    const connection = await connect({ ...parseNatsUrl(url, caFile), timeout: TIMEOUT_MS, reconnect: false });
    const { version, max_payload = 0 } = connection.info ?? {};
    await connection.close();
    const { result_bytes } = settings.current.toolgate.limits;
    if (max_payload > result_bytes) return { check, status: 'ok', message: `NATS ${version}` };
    const message = `NATS accepts at most ${max_payload} bytes, and a result may have ${result_bytes}.`;
    return { check, status: 'warning', message, mend: "Raise the NATS server's max_payload." };
  } catch (error) {
    return {
      check,
      status: 'problem',
      message: getErrorMessage(error),
      mend: 'Check NATS_URL, and that NATS is running.',
    };
  }
}

async function checkModel(settings: Settings, modelName: string | undefined): Promise<Finding> {
  const embedder = openEmbedder(settings, modelName, createLogger('silent'));
  if (!embedder) return { check: 'model', status: 'ok', message: 'none, so search ranks by keywords' };
  const check = `model ${embedder.name}`;
  while (embedder.status.state === 'loading') await sleep(100);
  const vectors = await embedder.embedQueries(['a test']);
  const { problem = 'It did not respond in time.' } = embedder.status;
  await embedder.close();
  if (vectors?.[0]) return { check, status: 'ok', message: `${vectors[0].length} dimensions` };
  const mend =
    'Search ranks by keywords until it responds. With no network, set toolgate.embeddings.model to a directory.';
  return { check, status: 'problem', message: problem, mend };
}

export async function checkModels(settings: Settings): Promise<Finding[]> {
  const { mcp_tool_search, agent_search_embedding_model, skill_search_embedding_model } =
    settings.current.litellm_settings;
  const modelNames = new Set([
    mcp_tool_search.embedding_model,
    agent_search_embedding_model,
    skill_search_embedding_model,
  ]);
  const check = (name: string | undefined): Promise<Finding> =>
    checkModel(settings, name).catch((error) => ({
      check: 'model',
      status: 'problem',
      message: getErrorMessage(error),
    }));
  return Promise.all([...modelNames].map(check));
}
