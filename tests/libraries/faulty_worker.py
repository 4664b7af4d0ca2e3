"""A worker that echoes its data, and misbehaves as its arguments say.

The first argument is JSON to merge into the handshake. The second says what to do when k is 2.
"""

import json
import sys
import time

hello, failure_mode = json.loads(sys.argv[1]), sys.argv[2]
models = {}
print("Compiling worker v0.1.0", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    reply = {"id": request["id"]}
    if request["op"] == "hello":
        reply |= {"protocol": 1, "name": "faulty", "methods": ["transform"]} | hello
    elif request["op"] == "transform":
        reply["result"] = models[request["slot"]]
    else:
        models[request["slot"]] = request["data"]
        reply["outputs"] = {"scores": request["data"]}
    if request.get("k") == 2:
        print("my last words", file=sys.stderr, flush=True)
        if failure_mode == "exit":
            sys.exit(3)
        elif failure_mode == "hang":
            time.sleep(600)
        elif failure_mode.startswith("{"):
            reply |= json.loads(failure_mode)
        else:
            print(failure_mode)
    print(json.dumps(reply), flush=True)
