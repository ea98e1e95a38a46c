"""Checking on a worker: the broker, its messages, and the side that asks for a check."""
