"""Finds a tool and calls it straight over NATS. Needs `pip install nats-py`."""

import asyncio
import json
import os

import nats


async def main() -> None:
    user = os.environ["NATS_USER"]
    bus = await nats.connect(
        os.environ["NATS_URL"],
        user=user,
        password=os.environ["NATS_PASSWORD"],
        inbox_prefix=f"_INBOX.{user}",  # the only replies that this user may read
    )

    async def request(subject: str, data: dict) -> dict:
        packet = json.dumps({"key": os.environ["TOOLGATE_KEY"], "data": data})
        reply = json.loads((await bus.request(subject, packet.encode(), timeout=30)).data)
        if "error" in reply:
            raise RuntimeError("{code}: {message}".format(**reply["error"]))
        return reply["result"]

    found = await request("toolgate.v1.catalog.tools.search", {"query": "add numbers", "top_k": 1})
    for hit in found["hits"]:
        result = await request("toolgate.v1.executor.tools.call", {"name": hit["name"], "arguments": {"a": 3, "b": 4}})
        print(hit["name"], json.dumps(result["content"], separators=(",", ":")))
    await bus.close()


asyncio.run(main())
