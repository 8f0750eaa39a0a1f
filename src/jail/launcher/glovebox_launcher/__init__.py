"""The parent of every program, inside the jail. It holds mechanism only: mounts, limits and the filter are given."""
