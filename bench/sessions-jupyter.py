"""The baseline of sessions.js: a Jupyter kernel with no sandbox, driven by Jupyter's own client.

Each line of input names one piece of work, and is answered with a line of JSON. The times are taken here, so that the
pipe to Node is not part of them.
"""
import gc
import json
import sys
import time

from jupyter_client.manager import start_new_kernel


def run(client, code):
    reply = client.execute_interactive(code, output_hook=lambda message: None, timeout=60)
    assert reply["content"]["status"] == "ok", reply


def pss_bytes(pid):
    with open(f"/proc/{pid}/smaps_rollup") as rollup:
        return next(int(line.split()[1]) * 1024 for line in rollup if line.startswith("Pss:"))


kernels = []
for line in sys.stdin:
    work, code, count = json.loads(line)
    started = time.perf_counter()
    if work == "open":
        kernels.append(start_new_kernel(kernel_name="python3"))
    if work in ("open", "run"):
        for _ in range(count):
            run(kernels[-1][1], code)
        answer = (time.perf_counter() - started) * 1000 / count
    elif work == "memory":
        answer = sum(pss_bytes(manager.provisioner.pid) for manager, _ in kernels) / len(kernels)
    else:
        answer = len(kernels)
        while kernels:
            manager, client = kernels.pop()
            client.stop_channels()
            manager.shutdown_kernel(now=True)
            # A client that lives until Python exits complains as it goes.
            del manager, client
            gc.collect()
    print(json.dumps(answer), flush=True)
