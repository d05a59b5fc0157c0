"""Faults and overload, done to real processes on loopback. See docs/operations.md."""
