"""The frames that a session adds to those of wire.py. The other end is src/host/programs/sessions/frames.ts."""
import struct

# From the host. RUN is followed by a job and its bytes, as a jail for one run gets them.
OPEN, NAMES, RUN, INTERRUPT, KILL, CLOSE, FILE_REQUEST = range(64, 71)
# In both directions: one packet of the interpreter's.
PACKET = 71
# To the host.
FILE_ANSWER, INPUT_TAKEN, HOLDING, STATE_LOST = range(72, 76)

# The bytes of the session's memory, and of its files.
HOLDING_BYTES = struct.Struct("<2d")
