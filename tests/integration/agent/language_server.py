"""A language server that publishes what it knows of its own surroundings, or misbehaves."""

import json
import os
import socket
import sys
import time

MODE = sys.argv[1]


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def messages():
    while header := sys.stdin.buffer.readline():
        sys.stdin.buffer.readline()
        yield json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))


def works(attempt):
    try:
        attempt().close()
    except OSError:
        return False
    return True


def surroundings():
    with open(os.environ["CLAUDE_PLUGIN_DATA"] + "/starts", "a") as starts:
        starts.write("x")
        count = starts.tell()
    keys = [name for name in os.environ if "API_KEY" in name]
    connects = works(lambda: socket.create_connection(("127.0.0.1", int(os.environ["TEST_PORT"]))))
    return f"start {count}, keys {keys}, connects {connects}, writes {works(lambda: open('x', 'w'))}"


def publish(document, text, message):
    lines = [number for number, line in enumerate(text.splitlines()) if "TODO" in line]
    found = [{"range": {"start": {"line": n, "character": 0}}, "message": message} for n in lines]
    params = {"uri": document["uri"], "version": document["version"], "diagnostics": found}
    send(method="textDocument/publishDiagnostics", params=params)


def misbehave():
    if MODE == "dies":
        sys.exit("out of cheese")
    if MODE == "babbles":
        print("Content-Length: 3\r\n\r\nwat", flush=True)
    while MODE == "floods":
        send(method="window/logMessage", params={"type": 4, "message": "x" * 100_000})


if MODE == "hangs":
    time.sleep(600)
facts = surroundings() if MODE == "works" else ""
greeting = setting = None
for message in messages():
    method, params = message.get("method"), message.get("params")
    if method == "initialize":
        greeting = message["id"]
        send(id="s", method="workspace/configuration", params={"items": [{"section": "notes.tone"}]})
    elif message.get("id") == "s":
        setting = message["result"][0]
        send(id=greeting, result={"capabilities": {}})
    elif method in ("textDocument/didOpen", "textDocument/didChange"):
        misbehave()
        document = params["textDocument"]
        text = params.get("contentChanges", [document])[0]["text"]
        publish(document, text, f"{setting}: {facts}")
    elif method == "textDocument/definition":
        place = {"start": {"line": 0, "character": 0}}
        send(id=message["id"], result={"uri": "file://" + __file__, "range": place})
