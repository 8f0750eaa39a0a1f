"""The launcher of every program but a warm Python."""
from glovebox_launcher.one_run import OneRun
from glovebox_launcher.server import serve

serve(OneRun)
