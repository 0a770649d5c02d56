import { PATH_VARIABLE, type HttpBinding } from '@toolgate/contracts/catalog';
import type { JsonObject } from '@toolgate/json';
import { stringifyExactly } from './input-schema.ts';
import { createToolDefinition, type ToolOptions } from './operation-tool.ts';
import { dereferenceObject, toArray, toObject, parseApiDocument, toText } from './parse-document.ts';

const MAX_NAME_LENGTH = 128;
/** A page of this length parses on the event loop in about a millisecond. */
const MAX_PAGE_LENGTH = 200_000;

export interface ConversionOptions extends ToolOptions {
  maxTools: number;
  /** Set when the server has no `url`, in which case the base URL comes from the document. */
  location?: { source: string; documentOrigin?: string; documentPath?: string };
}

export interface DocumentTools {
  /** JSON arrays of tool definitions. */
  pages: string[];
  /** Each operation that could not become a tool, with the reason. */
  skippedOperations: string[];
}

/** Generates the same tool names as LiteLLM, so that its `allowed_tools` lists still match. */
class ToolNameAllocator {
  private readonly useCounts = new Map<string, number>();

  allocateName(operationId: string): string {
    const baseName = operationId
      .replaceAll(/[^\w-]/gu, '_')
      .toLowerCase()
      .slice(0, MAX_NAME_LENGTH);
    let name = baseName;
    while (this.useCounts.has(name)) {
      const count = (this.useCounts.get(baseName) ?? 1) + 1;
      this.useCounts.set(baseName, count);
      name = `${baseName.slice(0, MAX_NAME_LENGTH - `_${count}`.length)}_${count}`;
    }
    this.useCounts.set(name, 1);
    return name;
  }
}

/**
 * A downloaded document may only specify its own origin, so that its author cannot redirect the credential to another
 * host.
 */
function resolveOrigin(servers: unknown, location: NonNullable<ConversionOptions['location']>): HttpBinding['origin'] {
  const { source, documentOrigin, documentPath = '' } = location;
  const { url: template, variables } = toObject(toArray(servers)[0]);
  const written = (toText(template) ?? '/').replaceAll(
    PATH_VARIABLE,
    (_match, name: string) => toText(toObject(toObject(variables)[name]).default) ?? '',
  );
  const url = URL.parse(written, documentOrigin && documentOrigin + documentPath);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Error("the document specifies no server. Set the server's url");
  if (documentOrigin && url.origin !== documentOrigin) {
    throw new Error(
      `the document specifies a different origin than its own. If you trust ${url.origin}, set the server's url`,
    );
  }
  return { url: url.origin + url.pathname, source };
}

function paginateTools(tools: string[]): string[] {
  const pages: string[][] = [[]];
  let characters = 0;
  for (const tool of tools) {
    if (characters > MAX_PAGE_LENGTH) {
      pages.push([]);
      characters = 0;
    }
    pages.at(-1)?.push(tool);
    characters += tool.length;
  }
  return pages.map((page) => `[${page.join(',')}]`);
}

/** Converts each operation to a tool. An invalid operation is skipped and reported in `skippedOperations`. */
export async function readTools(bytes: Uint8Array, options: ConversionOptions): Promise<DocumentTools> {
  const document = await parseApiDocument(bytes);
  const { root } = document;
  const names = new ToolNameAllocator();
  const tools: string[] = [];
  const skippedOperations: string[] = [];

  function runOrSkip(subject: string, convert: () => void): void {
    try {
      convert();
    } catch (error) {
      skippedOperations.push(`${subject}: ${(error as Error).message}`);
    }
  }

  function readPath(path: string, pathItem: JsonObject): void {
    for (const method of ['GET', 'POST', 'PUT', 'DELETE', 'PATCH', 'HEAD', 'OPTIONS'] as const) {
      if (!pathItem[method.toLowerCase()]) continue;
      runOrSkip(`${method} ${path}`, () => {
        const fields = dereferenceObject(document, pathItem[method.toLowerCase()]);
        const id = toText(fields.operationId) ?? '';
        // An `operationId` without ASCII letters or digits would be normalized to underscores only.
        const name = names.allocateName(/[a-z\d]/i.test(id) ? id : `${method}_${path}`);
        const origin =
          options.location && resolveOrigin(fields.servers ?? pathItem.servers ?? root.servers, options.location);
        // A fragment only distinguishes operations on the same path, and is not sent.
        const operation = { name, method, path: path.replace(/#.*/s, ''), pathItem, fields, origin };
        tools.push(stringifyExactly(createToolDefinition(document, operation, options)));
      });
    }
  }

  for (const [path, pathItem] of Object.entries(toObject(root.paths))) {
    if (!path.startsWith('x-')) runOrSkip(path, () => readPath(path, dereferenceObject(document, pathItem)));
    if (tools.length > options.maxTools) {
      throw new Error(`it has more than ${options.maxTools} operations. Raise toolgate.limits.tools_per_server`);
    }
  }
  if (tools.length === 0) throw new Error(skippedOperations[0] ?? 'it has no operation under `paths`');
  return { pages: paginateTools(tools), skippedOperations };
}
