"""What the interpreter and the host say to each other. The other end is src/host/programs/sessions/packets.ts.

A message is two numbers and a value. It travels as packets, which the supervisor passes on as they are. The first byte
of the last packet is the message's kind, and that of each packet before it is MORE.
"""
import struct

MORE = 0
# To the interpreter. The first number of PARAMS and GLOBALS is 1 if they last for the session, and 0 for one cell.
PARAMS, GLOBALS, CELL = 1, 2, 3
# To the interpreter, with the number of the call that they answer.
RETURN, THROW = 4, 5
# From the interpreter. CALL has the numbers of the call and of the function.
CALL, DISPLAY = 6, 7
# From the interpreter, to end a cell: with its value, or with an exit code and its exception.
FINISHED, RAISED = 8, 9

PACKET_BYTES = 60 * 1024
# The two numbers, and the length of the value's head.
HEADER = struct.Struct("<III")
