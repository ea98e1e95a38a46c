"""Filling in `${VAR}` and its relatives, as Claude, Cursor and VS Code do."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from monitor.secrets.detection import secrets_in
from monitor.secrets.secret import Secret, SecretError

REFERENCE = re.compile(
    r"\$\{(env:(?!-)|input:(?!-)|user_config\.)?([\w./-]+?)(?::-([^}]*))?\}", re.ASCII
)
#: Before a name that VS Code, or Claude Code for a plugin, asks its user for.
_PROMPTED = ("input:", "user_config.")


class Variables:
    """With no `workspace`, values come from our own config, and are taken as they stand."""

    def __init__(self, workspace: str | None) -> None:
        self._workspace = workspace
        #: Those of the values given out so far that must be masked if the server echoes them.
        self.secrets: list[str] = []

    def fill(self, given: str | Secret, name: str = "") -> str:
        """`name` is what it is the value of. Raises SecretError, naming an unset variable."""
        value = given.reveal() if isinstance(given, Secret) else given
        if isinstance(given, Secret) and given.source != "literal":
            self.secrets += secrets_in(given.variable or name, value, indirect=True)
        return REFERENCE.sub(self._value, value) if self._workspace else value

    def needed(self, values: Iterable[str | Secret]) -> list[str]:
        """The environment variables that these values cannot do without."""
        names = []
        for given in values:
            if isinstance(given, Secret) and given.source != "literal":
                names += [given.variable] if given.variable else []
            elif self._workspace:
                text = given.reveal() if isinstance(given, Secret) else given
                found = (each for each in REFERENCE.finditer(text) if each[3] is None)
                names += (_variable(each) for each in found if self._built_in(each) is None)
        return names

    def _value(self, reference: re.Match[str]) -> str:
        if (built_in := self._built_in(reference)) is not None:
            return built_in
        name, default = _variable(reference), reference[3]
        value = os.environ.get(name)
        if default is not None:
            value = value or default
        if value is None:
            why = f", in place of the editor's prompt for {reference[2]}" * (
                reference[1] in _PROMPTED
            )
            raise SecretError(f"the environment variable {name} is not set; set it{why}")
        # A default stands in the file, and must be masked alike whether or not the variable is set.
        self.secrets += secrets_in(name, value, indirect=value != default)
        return value

    def _built_in(self, reference: re.Match[str]) -> str | None:
        if reference[1] or not self._workspace:
            return None
        return {
            "workspaceFolder": self._workspace,
            "workspaceRoot": self._workspace,
            "CLAUDE_PROJECT_DIR": self._workspace,
            "CLAUDE_PLUGIN_ROOT": os.environ.get("CLAUDE_PLUGIN_ROOT") or self._workspace,
            "workspaceFolderBasename": Path(self._workspace).name,
            "userHome": os.path.expanduser("~"),  # noqa: PTH111 (Path's can raise)
            "pathSeparator": os.sep,
            "/": os.sep,
        }.get(reference[2])


def _variable(reference: re.Match[str]) -> str:
    """We cannot prompt, so `${input:api-key}` is read from `API_KEY`."""
    name = reference[2]
    return re.sub(r"\W", "_", name).upper() if reference[1] in _PROMPTED else name
