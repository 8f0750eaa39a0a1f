"""The Python interpreter of a session, which runs cells. It is the guest's own process, so it enforces nothing."""
