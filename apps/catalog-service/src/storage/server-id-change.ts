import type { Transaction } from '@toolgate/database';
import { splitIntoChunks, forEachYielding } from '@toolgate/service-runtime/event-loop';
import { parseDefinition } from '../model/definitions.ts';
import { parseFormerNames } from '../model/stored-json.ts';
import { computeToolId } from '../model/tool-names.ts';
import { ROWS_PER_STATEMENT } from './tool.repository.ts';

/** A tool's id is a hash of its server's id and its name. The history also names the tools that are gone. */
async function mapToolIds(tx: Transaction, oldId: string, newId: string): Promise<Map<string, string>> {
  const where = { serverId: oldId };
  const toolIds = new Map<string, string>();
  const addName = (name: string): void => void toolIds.set(computeToolId(oldId, name), computeToolId(newId, name));
  const tools = await tx.mcpTool.findMany({ where, select: { definitionJson: true } });
  await forEachYielding(tools, ({ definitionJson }) => addName(parseDefinition(definitionJson).name));
  const changes = await tx.mcpToolChange.findMany({ where, select: { nameJson: true } });
  await forEachYielding(changes, ({ nameJson }) => addName((JSON.parse(nameJson) as string).replace(/^[^-]*-/, '')));
  return toolIds;
}

/**
 * Copies a server's row to `newId` and moves its tools, approvals, descriptions, history and usage there. The caller
 * must then update the new row, since its credentials are still encrypted for `oldId`.
 */
export async function changeServerId(tx: Transaction, oldId: string, newId: string): Promise<void> {
  const row = await tx.mcpServer.findUniqueOrThrow({ where: { id: oldId } });
  const toolIds = await mapToolIds(tx, oldId, newId);
  const toolOrder = (JSON.parse(row.toolOrderJson) as string[]).flatMap((id) => toolIds.get(id) ?? []);
  // Keys and teams may restrict the server by its old id.
  const formerNames = [...parseFormerNames(row.formerNamesJson), { name: oldId, until: Date.now() }];
  await tx.mcpServer.deleteMany({ where: { id: newId, source: 'retired' } });
  await tx.mcpServer.createMany({
    data: { ...row, id: newId, toolOrderJson: JSON.stringify(toolOrder), formerNamesJson: JSON.stringify(formerNames) },
  });
  for (const oldToolIds of splitIntoChunks([...toolIds.keys()], ROWS_PER_STATEMENT)) {
    const newToolIds = oldToolIds.map((id) => toolIds.get(id));
    await tx.$executeRaw`DELETE FROM catalog_tool_usage WHERE tool_id = ANY(${newToolIds}::text[])`;
    await tx.$executeRaw`
      WITH ids AS (SELECT * FROM unnest(${oldToolIds}::text[], ${newToolIds}::text[]) AS pairs (old_id, new_id)),
        tools AS (UPDATE catalog_tools SET id = new_id, server_id = ${newId} FROM ids WHERE id = old_id),
        infos AS (UPDATE catalog_tool_info SET tool_id = new_id, server_id = ${newId} FROM ids WHERE tool_id = old_id),
        history AS (UPDATE catalog_tool_changes SET tool_id = new_id, server_id = ${newId} FROM ids WHERE tool_id = old_id)
      UPDATE catalog_tool_usage SET tool_id = new_id FROM ids WHERE tool_id = old_id`;
  }
  // The old row records the new id until key-service has moved the grants, so that a crash in between loses none.
  await tx.mcpServer.updateMany({
    where: { id: oldId },
    data: {
      source: 'retired',
      name: '',
      connection: '',
      settingsJson: JSON.stringify({ server_id: newId }),
      updatedAt: new Date(),
    },
  });
}

/** The id changes whose grants key-service has not moved yet, oldest first. */
export async function listPendingIdChanges(tx: Transaction): Promise<{ oldId: string; newId: string }[]> {
  const rows = await tx.mcpServer.findMany({
    where: { source: 'retired', name: '' },
    select: { id: true, settingsJson: true },
    orderBy: { updatedAt: 'asc' },
  });
  return rows.map(({ id, settingsJson }) => ({
    oldId: id,
    newId: (JSON.parse(settingsJson) as { server_id: string }).server_id,
  }));
}

export async function completeIdChange(tx: Transaction, oldId: string): Promise<void> {
  await tx.mcpServer.deleteMany({ where: { id: oldId, source: 'retired', name: '' } });
}
