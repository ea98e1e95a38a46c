"""Telling whether a secret has changed, without keeping what would let it be guessed."""

import hashlib
from functools import lru_cache

from monitor.secrets.secret import Secret


@lru_cache(maxsize=4096)
def slow_digest(secret: Secret, salt: str) -> str:
    """Takes 16 MB and some 50 ms. Lock files hold these, so the parameters must never change."""
    value = secret.reveal().encode()
    return hashlib.scrypt(value, salt=salt.encode(), n=2**14, r=8, p=1, dklen=8).hex()
