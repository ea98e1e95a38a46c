"""Filling in `${VAR}` and its relatives, as Claude, Cursor and VS Code do.

Other clients' values are first rewritten in that syntax, to which we add `${file:PATH}`,
`${optional:VAR}`, which drops its header or variable if it is not set, and `${$}` for a `$`.
"""

import os
import re
from collections.abc import Iterable
from enum import Enum, auto
from pathlib import Path

from monitor.secrets.detection import secrets_in
from monitor.secrets.secret import Secret, SecretError

REFERENCE = re.compile(
    r"\$\{((?:env|input|optional|file):(?!-)|user_config\.)?"
    r"([\w./-]+?|\$|(?<=file:)[^{}]+)(?::-([^}]*))?\}",
    re.ASCII,
)
#: Before a name that VS Code, or Claude Code for a plugin, asks its user for.
_PROMPTED = ("input:", "user_config.")


class Syntax(Enum):
    """How a client's file names a variable."""

    USUAL = auto()
    #: Also `$VAR`, which stays as it is if the variable is not set.
    SHELL = auto()
    #: `{env:VAR}` and `{file:PATH}`.
    BRACES = auto()
    NONE = auto()


def in_usual_syntax(text: str, syntax: Syntax, folder: Path) -> str:
    """`folder` is where the paths of files start."""
    if syntax is Syntax.USUAL:
        return text
    if syntax is Syntax.SHELL:
        bare = r"\$\{[^{}]*\}|\$([A-Za-z_][A-Za-z0-9_]*)"
        return re.sub(bare, lambda m: f"${{env:{m[1]}:-{m[0]}}}" if m[1] else m[0], text)
    text = text.replace("${", "${$}{")
    if syntax is Syntax.BRACES:
        text = re.sub(r"\{env:[\w.-]+\}", r"$\g<0>", text)
        home = os.path.expanduser  # Path's can raise
        text = re.sub(r"\{file:([^{}]+)\}", lambda m: f"${{file:{folder / home(m[1])}}}", text)
    return text


def comparable(given: str | Secret) -> str:
    """One spelling for what clients spell differently. No variable is read."""

    def spelt(reference: re.Match[str]) -> str:
        name = _variable(reference)
        default = "" if reference[3] in (None, f"${name}") else f":-{reference[3]}"
        return _built_in(reference, ".") or f"${{{name}{default}}}"

    return REFERENCE.sub(spelt, given.reveal() if isinstance(given, Secret) else given)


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
            return value
        return REFERENCE.sub(self._value, value) if self._workspace else value

    def present(self, pairs: Iterable[tuple[str, Secret]]) -> list[tuple[str, Secret]]:
        """Without those whose value is an optional variable that is not set."""
        return [each for each in pairs if not (self._workspace and _is_absent(each[1]))]

    def needed(self, values: Iterable[str | Secret]) -> list[str]:
        """The environment variables that these values cannot do without."""
        names = []
        for given in values:
            if isinstance(given, Secret) and given.source != "literal":
                names += [given.variable] if given.variable else []
            elif self._workspace:
                text = given.reveal() if isinstance(given, Secret) else given
                found = (each for each in REFERENCE.finditer(text) if each[3] is None)
                names += (_variable(each) for each in found if _is_required(each))
        return names

    def _value(self, reference: re.Match[str]) -> str:
        if (built_in := _built_in(reference, self._workspace or "")) is not None:
            return built_in
        if reference[1] == "file:":
            return self.fill(Secret("file", reference[2]))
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


def _built_in(reference: re.Match[str], workspace: str) -> str | None:
    if reference[1]:
        return None
    return {
        "workspaceFolder": workspace,
        "workspaceRoot": workspace,
        "workspacePath": workspace,
        "extensionPath": workspace,
        "CLAUDE_PROJECT_DIR": workspace,
        "CLAUDE_PLUGIN_ROOT": os.environ.get("CLAUDE_PLUGIN_ROOT") or workspace,
        "workspaceFolderBasename": Path(workspace).name,
        "userHome": os.path.expanduser("~"),  # noqa: PTH111 (Path's can raise)
        "pathSeparator": os.sep,
        "/": os.sep,
        "$": "$",
    }.get(reference[2])


def _is_required(reference: re.Match[str]) -> bool:
    return reference[1] not in ("optional:", "file:") and _built_in(reference, ".") is None


def _is_absent(value: Secret) -> bool:
    reference = REFERENCE.fullmatch(value.reveal()) if value.source == "literal" else None
    return bool(reference and reference[1] == "optional:" and not os.environ.get(reference[2]))


def _variable(reference: re.Match[str]) -> str:
    """We cannot prompt, so `${input:api-key}` is read from `API_KEY`."""
    name = reference[2]
    return re.sub(r"\W", "_", name).upper() if reference[1] in _PROMPTED else name
