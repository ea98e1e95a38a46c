"""Checks on other machines, through taskiq on Valkey or Redis. Imported only with a `broker`."""
