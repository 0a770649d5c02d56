import { formatJson } from '../ui/format.ts';

export interface ClientConfig {
  client: string;
  instructions: string;
  text: string;
}

function quoteForShell(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Returns configuration snippets that connect each MCP client to the gateway at `origin` with `key`. */
export function createClientConfigs(origin: string, key: string): ClientConfig[] {
  const url = `${origin}/mcp`;
  const headers = { Authorization: `Bearer ${key}` };
  const header = quoteForShell(`Authorization: ${headers.Authorization}`);
  const [urlLiteral, bearerLiteral] = [url, headers.Authorization].map((text) => JSON.stringify(text));
  return [
    {
      client: 'Claude Code',
      instructions: 'Run this in a terminal.',
      text: `claude mcp add --transport http toolgate ${quoteForShell(url)} --header ${header}`,
    },
    {
      client: 'Cursor',
      instructions: 'Add this to ~/.cursor/mcp.json.',
      text: formatJson({ mcpServers: { toolgate: { url, headers } } }),
    },
    {
      client: 'VS Code',
      instructions: 'Run “MCP: Open User Configuration” and add this.',
      text: formatJson({ servers: { toolgate: { type: 'http', url, headers } } }),
    },
    {
      client: 'TypeScript',
      instructions: 'npm install @modelcontextprotocol/client',
      text: `import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const client = new Client({ name: "my-agent", version: "1.0.0" });
await client.connect(
  new StreamableHTTPClientTransport(new URL(${urlLiteral}), {
    requestInit: { headers: { Authorization: ${bearerLiteral} } },
  }),
);
console.log(await client.listTools());
await client.close();`,
    },
    {
      client: 'Python',
      instructions: 'pip install mcp',
      text: `import asyncio
from mcp import ClientSession
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

async def main():
    http = create_mcp_http_client(headers={"Authorization": ${bearerLiteral}})
    async with http, streamable_http_client(${urlLiteral}, http_client=http) as (read, write, *_):
        async with ClientSession(read, write) as session:
            await session.initialize()
            print(await session.list_tools())

asyncio.run(main())`,
    },
    {
      client: 'stdio',
      instructions: 'For a client that can only start a command, such as Claude Desktop.',
      text: formatJson({
        mcpServers: {
          toolgate: { command: 'toolgate', args: ['connect', '--url', origin], env: { TOOLGATE_KEY: key } },
        },
      }),
    },
    {
      client: 'curl',
      instructions: 'Lists the tools that the key sees.',
      text: `curl ${quoteForShell(`${origin}/mcp-rest/tools/list`)} -H ${header}`,
    },
  ];
}
