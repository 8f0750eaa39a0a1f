"""The launcher's entry point.

A warm Python is started as `python3 main.py` with this folder on PYTHONPATH, so `site` imports this file just before
the interpreter opens main.py. `serve` returns only in a run's own forked process, where the interpreter then carries
on and runs main.py as it always does, with no frame of ours on the stack.

The launcher of all other languages runs this file as a script.
"""
from glovebox_launcher.server import serve

serve()
