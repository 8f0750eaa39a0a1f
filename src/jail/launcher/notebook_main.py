"""A session's Python where it cannot be a fork of the launcher."""
from glovebox_notebook import start

start.prepare()
start.serve_cells()
