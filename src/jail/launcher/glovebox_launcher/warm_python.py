"""Makes a fork of the launcher look to its program like a Python that has just been started."""
from __future__ import annotations

import importlib
import os
import site
import sys
from types import ModuleType

from .main_script import MainScript

LAUNCHER_FOLDER = os.path.dirname(os.path.dirname(__file__))
SCRIPT = MainScript()


def prepare(env: dict[str, str], required: list[str], rehearsal: str) -> None:
    """Runs once, in the launcher."""
    SCRIPT.prepare()
    sys.path.remove(LAUNCHER_FOLDER)
    os.environ.clear()
    os.environ.update(env)
    # The installation may have a sitecustomize of its own, which ours has hidden.
    ours = sys.modules.pop("sitecustomize")
    try:
        importlib.import_module("sitecustomize")
    except ImportError:
        pass
    sys.modules.setdefault("sitecustomize", ours)
    # This is the step that `site` would take next, in every run.
    if site.ENABLE_USER_SITE:
        site.execusercustomize()
    site.execusercustomize = lambda: None
    for name in required:
        importlib.import_module(name)
    exec(rehearsal, {})

    # A jail is made with clone(), which runs no fork handlers. One real fork lets libraries such as OpenBLAS
    # stop their threads, which they start again when they are used.
    pid = os.fork()
    if pid == 0:
        os._exit(0)
    os.waitpid(pid, 0)
    if len(os.listdir("/proc/self/task")) > 1:
        sys.exit("a preloaded module has started a thread, so the interpreter cannot be forked")


def take_job(args: list[str], env: dict[str, str]) -> None:
    """Runs in the fork."""
    # `random` seeds itself again after a fork. NumPy's global generator does not.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    # The launcher's objects are frozen. The program's globals must not be, or what they hold would never be finalized.
    main = ModuleType("__main__")
    vars(main).update(vars(sys.modules["__main__"]))
    sys.modules["__main__"] = main
    sys.argv.extend(args)
    # It is new in Python 3.10.
    getattr(sys, "orig_argv", []).extend(args)
    for name, value in env.items():
        os.environ[name] = value
    SCRIPT.arm()
