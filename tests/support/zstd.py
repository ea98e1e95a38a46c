"""Zstandard, which is in the standard library from Python 3.14."""

try:
    from compression import zstd
except ImportError:
    from backports import zstd

__all__ = ["zstd"]
