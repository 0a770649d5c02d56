# What `toolgate serve` runs when it is given no config. Paths are relative to this file.
mcp_servers:
  math:
    transport: stdio
    command: node
    args: [math-server.js]
    cwd: .
    description: Arithmetic
    isolation: shared # it keeps no state, so one process can serve every key

  everything:
    transport: stdio
    command: node
    args: [everything-server.js, stdio]
    cwd: .
    description: The MCP project's reference server, which shows each feature of the protocol
    disallowed_tools: [gzip-file-as-resource] # it fetches any URL that it is given
