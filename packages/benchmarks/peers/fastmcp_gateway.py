"""FastMCP as a search gateway, with one upstream connection kept open for each server."""

import asyncio
import json
import sys
from contextlib import AsyncExitStack
from pathlib import Path

from fastmcp import Client, FastMCP
from fastmcp.server import create_proxy
from fastmcp.server.transforms.search import BM25SearchTransform


async def main() -> None:
    gateway = FastMCP("gateway", transforms=[BM25SearchTransform()])
    async with AsyncExitStack() as connections:
        for name, server in json.loads(Path("servers.json").read_text()).items():
            client = await connections.enter_async_context(Client(server["url"]))
            gateway.mount(create_proxy(client), namespace=name)
        await gateway.run_http_async(
            host="127.0.0.1",
            port=int(sys.argv[1]),
            json_response=True,
            show_banner=False,
            uvicorn_config={"access_log": False},
        )


asyncio.run(main())
