"""Makes a fork of the launcher look to its program like a Python that has just been started."""
from __future__ import annotations

import importlib
import json
import os
import sys

LAUNCHER_FOLDER = os.path.dirname(os.path.dirname(__file__))


def prepare(required: list[str], optional: list[str]) -> None:
    """Runs once, in the launcher."""
    sys.path.remove(LAUNCHER_FOLDER)
    del os.environ["PYTHONPATH"]
    # The installation may have a sitecustomize of its own, which ours has hidden.
    ours = sys.modules.pop("sitecustomize")
    for name in ["sitecustomize", *optional]:
        try:
            importlib.import_module(name)
        except ImportError:
            pass
    sys.modules.setdefault("sitecustomize", ours)
    for name in required:
        importlib.import_module(name)

    # A cell is made with clone(), which runs no fork handlers. One real fork lets libraries such as OpenBLAS
    # stop their threads, which they start again when they are used.
    pid = os.fork()
    if pid == 0:
        os._exit(0)
    os.waitpid(pid, 0)
    if len(os.listdir("/proc/self/task")) > 1:
        sys.exit("a preloaded module has started a thread, so the interpreter cannot be forked")


def take_job(handoff: int) -> None:
    """Runs in the fork: waits for the run's arguments and environment."""
    # `random` seeds itself again after a fork. NumPy's global generator does not.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    os.write(handoff, b".")
    data = b""
    while chunk := os.read(handoff, 65536):
        data += chunk
    os.close(handoff)
    args, env = json.loads(data)
    sys.argv.extend(args)
    for name in os.environ.keys() - env.keys():
        del os.environ[name]
    os.environ.update(env)
