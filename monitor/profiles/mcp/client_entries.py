"""One entry of a client's file, as a target. No error quotes it, since it often holds keys."""

import json
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from monitor.config import values
from monitor.errors import OperatorError
from monitor.model.clients import CLIENTS
from monitor.model.config import Listed
from monitor.model.site import Target
from monitor.profiles.mcp.address import checked_url, hidden_url, hidden_words, split_command
from monitor.profiles.mcp.formats import Format
from monitor.profiles.mcp.login import client_in_file
from monitor.profiles.mcp.source import command_source, origin_as_written, url_source
from monitor.profiles.mcp.target import McpTarget
from monitor.profiles.mcp.variables import comparable, in_usual_syntax
from monitor.secrets.detection import keys_in_path
from monitor.secrets.secret import Secret
from monitor.text.jsonvalues import dig

_URL_KEYS = ("url", "serverUrl", "httpUrl")
_OTHER_TRANSPORTS = ("ws", "websocket", "sdk", "mcpb")
_SOCKET = re.compile(r"\s*(unix|pipe|wss?)://", re.IGNORECASE)
_ENV_NAME = re.compile(r"[^=\x00]+")
#: What we cannot honour: the key that asks for it, the values that do not, and what it is.
_UNSUPPORTED = (
    ("sandboxEnabled", (), "a sandbox"),
    ("headersHelper", (), "a program that makes its headers"),
    ("http_headers_helper", (), "a program that makes its headers"),
    ("tcp", (), "a socket"),
    ("authProviderType", ("dynamic_discovery",), "Google's credentials"),
    ("experimental_environment", ("local",), "another machine"),
)

_Translate = Callable[[str], str]


class _NoVariableError(Exception):
    """People paste the key itself in place of its variable's name, which would be shown."""


def is_server(given: Any) -> bool:
    return any(isinstance(dig(given, key), str | list) for key in ("command", *_URL_KEYS))


def read_entry(name: str, given: Any, form: Format, common: McpTarget, folder: Path) -> Listed:
    """`common` has what the file's table sets, and `folder` is the file's."""
    if not isinstance(given, dict):
        return Listed(name, problem='is not an object; write it like { "command": "my-server" }')
    if isinstance(command := given.get("command"), dict):  # Zed's older form
        given = given | command | {"command": command.get("path")}
    if why := _why_left_out(given, form):
        return Listed(name, note=why)
    usual = partial(in_usual_syntax, syntax=form.syntax, folder=folder)
    try:
        url = next((_text(given, key) for key in _URL_KEYS if given.get(key)), "").strip()
        if url and (not given.get("command") or given.get("type") not in (None, "stdio", "local")):
            target = _on_http(usual(url), given, form, common, usual)
            source, origin = url_source(usual(url), written=url), origin_as_written(usual(url))
        else:
            words = _words(given)
            target = _on_stdio(list(map(usual, words)), given, form, common, usual)
            source, origin = command_source(words), ""
    except _NoVariableError:
        return Listed(name, note="it has something else where a variable's name belongs")
    except OperatorError as error:
        return Listed(name, problem=str(error))
    source = replace(source, identity=_identity(target, common))
    return Listed(name, target, source=source, origin=origin)


def merge(first: Target, second: Target) -> Target:
    assert isinstance(first, McpTarget)
    assert isinstance(second, McpTarget)
    both = first.clients + second.clients
    return replace(first, clients=tuple(each for each in CLIENTS if each in both))


def _identity(target: McpTarget, common: McpTarget) -> Secret:
    """Without the values that come from variables: each client gets a key in its own way."""
    words = [comparable(each) for each in (target.url or "", *target.command)]
    folder = target.cwd and str(Path(target.workspace or "", comparable(target.cwd)))
    own = ((name.lower(), v.reveal()) for name, v in {*target.env, *target.headers} - {*common.env})
    fixed = sorted(each for each in own if "${" not in each[1])
    return Secret("literal", json.dumps([words, folder, fixed]))


def _why_left_out(given: dict[str, Any], form: Format) -> str:
    if given.get("disabled") is True or given.get("enabled") is False:
        return "it is disabled"
    if given.get("type") in _OTHER_TRANSPORTS:
        return f"the transport {given['type']} is not supported"
    if socket := _SOCKET.match(str(given.get("url"))):
        return f"the transport {socket[1]} is not supported"
    for key, harmless, what in _UNSUPPORTED:
        if given.get(key) and given[key] not in harmless:
            return f"{key} asks for {what}, which is not supported"
    if any(given.get(key) for key in ("command", *_URL_KEYS)):
        return ""
    # Plugins ship such an entry for a service whose address differs for each customer.
    if given.get("url") == "":
        return "its url is empty"
    return form.defined_elsewhere if given.get("command") is given.get("args") is None else ""


def _on_http(
    url: str, given: dict[str, Any], form: Format, common: McpTarget, usual: _Translate
) -> McpTarget:
    headers = _pairs(given, form.headers, values.HTTP_TOKEN, usual)
    if form.header_variables:
        headers |= _pairs(given, form.header_variables, values.HTTP_TOKEN, _if_set)
    if form.token_variable and (variable := _text(given, form.token_variable)):
        headers = {name: v for name, v in headers.items() if name.lower() != "authorization"}
        headers["Authorization"] = Secret("literal", f"Bearer ${{env:{_variable(variable)}}}")
    if isinstance(oauth := given.get("oauth"), dict):
        given = given | {
            "oauth": {k: usual(v) if isinstance(v, str) else v for k, v in oauth.items()}
        }
    return replace(
        common,
        url=hidden_url(url if "${" in url else checked_url(url)),
        headers=tuple(headers.items()),
        login=client_in_file(given),
        env=(),
    )


def _on_stdio(
    words: list[str], given: dict[str, Any], form: Format, common: McpTarget, usual: _Translate
) -> McpTarget:
    passed = (given.get(form.env_variables) if form.env_variables else None) or []
    if not isinstance(passed, list):
        raise OperatorError(f'{form.env_variables} is not a list; write it like ["NAME"]')
    names = [_variable(dig(each, "name") or each) for each in passed]
    env = {name: Secret("literal", f"${{{name}}}") for name in form.exports} | dict(common.env)
    env |= {name: Secret("literal", _if_set(name)) for name in names if name not in env}
    env |= _pairs(given, form.env, _ENV_NAME, usual)
    return replace(
        common,
        command=hidden_words(_command(words, common.workspace or "")),
        env=tuple(env.items()),
        env_file=_text(given, "envFile") or None,
        cwd=usual(_text(given, "cwd")) or common.workspace,
    )


def _words(given: dict[str, Any]) -> list[str]:
    command, arguments = given.get("command"), given.get("args") or []
    if not isinstance(arguments, list) or any(isinstance(a, list | dict | None) for a in arguments):
        raise OperatorError('args is not a list of words; write it like ["-y", "my-server"]')
    start = split_command(command) if isinstance(command, list) else (_text(given, "command"),)
    if not start[0].strip():
        raise OperatorError("has no command and no url; add one, or remove the server")
    return [start[0].strip(), *start[1:], *map(values.scalar, arguments)]


def _command(words: list[str], workspace: str) -> tuple[str, ...]:
    program, *arguments = words
    # Cursor takes a whole command line here. A path may have spaces in it too.
    is_line = " " in program and not os.path.lexists(Path(workspace, program))
    is_path = program.startswith(("/", "${")) and bool(arguments)
    start = split_command(program) if is_line and not is_path else (program,)
    return split_command([*start, *arguments])


def _text(given: dict[str, Any], key: str) -> str:
    value = given.get(key) or ""
    if not isinstance(value, str):
        raise OperatorError(f'{key} is not text; write it "in quotes"')
    return value


def _variable(name: object) -> str:
    if not (isinstance(name, str) and values.VARIABLE.fullmatch(name)) or keys_in_path(f"/{name}"):
        raise _NoVariableError
    return name


def _if_set(variable: str) -> str:
    return f"${{optional:{_variable(variable)}}}"


def _pairs(
    given: dict[str, Any], key: str, name: re.Pattern[str], usual: _Translate
) -> dict[str, Secret]:
    table = given.get(key) or {}
    if not isinstance(table, dict) or any(isinstance(v, list | dict) for v in table.values()):
        raise OperatorError(f'{key} is not names with values; write it like {{ "NAME": "value" }}')
    if not all(map(name.fullmatch, table)):
        raise OperatorError(f"a name in {key} is empty, or holds a character that it may not")
    pairs = ((each, value) for each, value in table.items() if value is not None)
    return {each: Secret("literal", usual(values.scalar(value))) for each, value in pairs}
