"""Process 1 of a jail that lasts. It supervises a session's runs, and serves its files."""
