"""A reference to a secret, resolved at the moment of use."""

import base64
import os
from pathlib import Path
from typing import Literal

from monitor import fixes
from monitor.errors import OperatorError
from monitor.text.decoding import file_text


class SecretError(OperatorError):
    """A secret could not be read."""


def signing_key(value: str) -> bytes:
    """The key in a Standard Webhooks secret. Empty if it is not base64."""
    encoded = value.removeprefix("whsec_").rstrip("=")
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        return b""


class Secret:
    """Prints masked, and is no `Frozen`, so that encoding one by mistake raises."""

    __slots__ = ("_reference", "source")

    def __init__(self, source: Literal["literal", "env", "file"], reference: str) -> None:
        self.source = source
        self._reference = reference

    def __repr__(self) -> str:
        return "<secret>" if self.source == "literal" else f"<{self.source} {self._reference}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Secret):
            return NotImplemented
        return (self.source, self._reference) == (other.source, other._reference)

    def __hash__(self) -> int:
        return hash((self.source, self._reference))

    @property
    def variable(self) -> str | None:
        """The name of the environment variable that holds it, if one does."""
        return self._reference if self.source == "env" else None

    @property
    def path(self) -> str | None:
        """The file that holds it, if one does."""
        return self._reference if self.source == "file" else None

    def reveal(self) -> str:
        """The value, without the line end that editors add. Never log or store it."""
        if self.source == "literal":
            return self._reference
        value = self._from_env() if self.source == "env" else self._from_file()
        if not value.strip():
            raise SecretError(f"the secret in {self.source} {self._reference} is empty; fill it in")
        return value.strip()

    def _from_env(self) -> str:
        if self._reference not in os.environ:
            raise SecretError(f"the environment variable {self._reference} is not set; set it")
        return os.environ[self._reference]

    def _from_file(self) -> str:
        try:
            return file_text(Path(self._reference).read_bytes())
        except OSError as error:
            problem = f"cannot be read ({error.strerror}); {fixes.unreadable_file(self._reference)}"
        except UnicodeError:
            problem = "is not text; save it as UTF-8"
        raise SecretError(f"the secret file {self._reference} {problem}")
