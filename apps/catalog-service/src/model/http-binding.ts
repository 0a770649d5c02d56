import { HTTP_BINDING, type HttpBinding, type ToolDefinition } from '@toolgate/contracts/catalog';
import { isJsonObject } from '@toolgate/json';
import { parseDefinition } from './definitions.ts';

export function getHttpBinding({ _meta }: ToolDefinition): HttpBinding | undefined {
  return isJsonObject(_meta) ? (_meta[HTTP_BINDING] as HttpBinding | undefined) : undefined;
}

export function isRegistered(row: { json: string } | undefined): boolean {
  return row !== undefined && getHttpBinding(parseDefinition(row.json))?.registered === true;
}
