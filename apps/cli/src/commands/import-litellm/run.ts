import { HttpClient } from '@toolgate/client/http';
import { SetupError } from '@toolgate/config';
import { InsightOperations } from '@toolgate/contracts/keys';
import { RecordImporter } from './records.ts';
import { formatReport, needsAttention } from './report.ts';
import { readSource } from './source.ts';
import { importAgents, importServers } from './upstreams.ts';

export interface LitellmOptions {
  url: string;
  key: string;
  dryRun?: boolean;
  json?: boolean;
}

export async function runLitellmImport(
  databaseUrl: string | undefined,
  { url, key, dryRun = false, json }: LitellmOptions,
): Promise<void> {
  if (!databaseUrl) throw new SetupError("Name LiteLLM's database, as an argument or in LITELLM_DATABASE_URL.");
  const gateway = new HttpClient(url, key);
  const { user_role } = await gateway.request(InsightOperations.whoami, {});
  if (user_role !== 'proxy_admin') throw new SetupError("An import needs a proxy admin's key. Pass one with --key.");

  const source = await readSource(databaseUrl);
  const target = {
    gateway,
    dryRun,
    saltKey: process.env.LITELLM_SALT_KEY ?? process.env.LITELLM_MASTER_KEY ?? key,
  };
  const { entries: serverEntries, servers } = await importServers(source, target);
  const recordEntries = await new RecordImporter(source, servers, target).run();
  const entries = [...serverEntries, ...recordEntries, ...(await importAgents(source, target))];

  console.log(json ? JSON.stringify(entries, null, 2) : formatReport(entries, dryRun));
  if (entries.some(needsAttention)) process.exitCode = 1;
}
