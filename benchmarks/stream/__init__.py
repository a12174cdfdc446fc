"""Runs of real workers on real servers: faults, memory, delay, and a plain end-to-end check."""
