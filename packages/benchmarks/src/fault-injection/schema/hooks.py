import itertools
import json
import os
import re
from collections import defaultdict

import schemathesis

KNOWN = json.loads(os.environ["DRILL_KNOWN"])
STORED = {"server_id": "math", "tool": "math-add", "agent_id": "sample", "agent": "sample", "skill_id": "sample"}
SERVER_BY_ROUTE = {"/v1/connections": "notes", "/v1/mcp/server/{server_id}/tools": "depot"}
CHAT_ROUTES = ("/v1/chat/completions", "/v1/responses")
turns = defaultdict(itertools.count)


def with_own_upstream(value):
    """Toolgate connects to the addresses that it is given, so each generated one becomes the drill's own server."""
    if isinstance(value, dict):
        return {key: with_own_upstream(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_own_upstream(item) for item in value]
    return KNOWN["upstream"] if isinstance(value, str) and re.search("https?:", value, re.IGNORECASE) else value


def real_fields(path, body, turn):
    """What takes a body past its route's first check. Some turns leave more of it as it was generated."""
    if path in CHAT_ROUTES:
        tools = body.get("tools") or []
        if turn % 2 == 0 or not isinstance(tools, list):
            return {"model": "mock"}
        entry = {"type": "mcp", "server_url": "litellm_proxy"}
        history = "input" if path == "/v1/responses" else "messages"
        entries = [{**entry, **tool} if isinstance(tool, dict) else tool for tool in tools or [{}]]
        return {"model": "mock", "tools": entries, history: [{"role": "user", "content": "Count the stock"}, *tools]}
    if path in KNOWN["answers"]:
        answer = KNOWN["answers"][path]
        return {"flow": answer["flow"]} if turn % 2 == 0 else answer
    if path == "/sso/renew":
        return {"renewal": KNOWN["renewal"]}
    if path == "/v1/connections/start":
        return {"server_id": "notes"} if turn % 2 == 0 else {"server_id": "notes", "user_id": "ann"}
    if path.startswith("/v1/mcp/server/{server_id}/tools"):
        return {"method": "POST"}
    if path == "/mcp-rest/tools/call":
        place = ("sku", "query", "header", "cookie", "body")[turn % 5]
        return {"name": "depot-stock", "server_id": None, "arguments": {"sku": "1", place: body.get("arguments")}}
    if path in ("/v1/mcp/server", "/v1/mcp/server/test") and body.get("spec_path"):
        return {"url": KNOWN["api"], "spec_path": KNOWN["api"] + "/openapi.json"}
    return {}


@schemathesis.hook
def before_call(_context, case, _options):
    case.body = with_own_upstream(case.body)
    case.query = with_own_upstream(case.query)
    turn = next(turns[case.operation.label])
    # Every third request to a route comes from a person who signed in. Only people have connections.
    is_person = turn % 3 == 2 or case.path.startswith("/v1/connections")
    case.headers = {**(case.headers or {}), "Authorization": "Bearer " + KNOWN["token" if is_person else "masterKey"]}
    # Every second request names things that exist, to get past the 404.
    if turn % 2 == 0:
        return
    if isinstance(case.body, dict):
        case.body = {**case.body, **real_fields(case.path, case.body, turn // 2)}
    servers = [server for route, server in SERVER_BY_ROUTE.items() if case.path.startswith(route)]
    for name in case.path_parameters or {}:
        if name == "server_id" and servers:
            case.path_parameters[name] = servers[0]
        elif name in STORED and case.method != "DELETE":
            case.path_parameters[name] = STORED[name]


@schemathesis.hook
def after_call(_context, case, response):
    with open(os.environ["DRILL_REPLIES"], "a") as replies:
        print(case.method, case.path, response.status_code, file=replies)
