import { ServerPolicyAttributesSchema, ToolInfoSchema, type ToolInfo } from '@toolgate/contracts/catalog';
import { parseJson } from '@toolgate/json';
import { z } from 'zod';

/** Not strict, so that a replica can read a row that a newer version wrote. */
const StoredToolInfoSchema = z.object(ToolInfoSchema.shape);
const FormerNamesSchema = ServerPolicyAttributesSchema.shape.formerNames.unwrap();

/** Parses `catalog_tool_info.info_json`. Throws on an invalid value, so that a restriction is never ignored. */
export function parseToolInfo(json: string): ToolInfo {
  return StoredToolInfoSchema.parse(parseJson(json));
}

/** Parses `catalog_servers.former_names_json`, whose names keep the restrictions of keys and teams in force. */
export function parseFormerNames(json: string): z.infer<typeof FormerNamesSchema> {
  return FormerNamesSchema.parse(JSON.parse(json));
}
