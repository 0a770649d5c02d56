// Importing by name finds the server wherever npm installed it.
await import('@modelcontextprotocol/server-everything/dist/index.js');
