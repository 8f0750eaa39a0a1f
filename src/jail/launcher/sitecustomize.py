"""What `site` imports just before a Python opens its script, when this folder is first on PYTHONPATH.

A warm Python is started as `python3 main.py`, and becomes a launcher here. Each run's fork of that launcher comes back
through the BecomeProgram exception, so the interpreter carries on to main.py with no frame of ours on the stack.

A Python that was started for one run comes here too, to have its output batched. So does each subinterpreter of either
kind, for which nothing is left to do but to step aside.
"""
import os
import sys

FOLDER = os.path.dirname(__file__)


def step_aside() -> None:
    """Leaves sys.path as it would have been, and imports the installation's own sitecustomize, which this one hid."""
    sys.path.remove(FOLDER)
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ModuleNotFoundError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


def start() -> None:
    first, _, rest = os.environ.get("PYTHONPATH", "").partition(":")
    if first != FOLDER:
        return step_aside()
    if rest:
        os.environ["PYTHONPATH"] = rest
    else:
        del os.environ["PYTHONPATH"]

    if os.environ.pop("GLOVEBOX_LAUNCHER", None):
        from glovebox_launcher import one_run, prefork, server, warm_python

        try:
            server.serve(one_run.OneRun, lambda config: warm_python.prepare(config, step_aside))
        except prefork.BecomeProgram as unwinding:
            prefork.NEVER_FREED.append(unwinding)
    else:
        from glovebox_launcher import stdout_batching

        stdout_batching.install()
        step_aside()


start()
