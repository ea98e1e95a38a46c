"""What several claims ask of a CLI call."""

from monitor.profiles.ax.evidence import Call
from monitor.profiles.ax.rows import Requirement
from monitor.profiles.ax.rules.envelopes import is_refusal
from monitor.profiles.ax.rules.help import Help


def succeeds(call: Call) -> Requirement:
    return call.code == 0, "expected exit 0"


def rejects(call: Call) -> Requirement:
    return call.rejects, "it was not refused"


def rejects_as_usage(call: Call, cli_help: Help) -> Requirement:
    if not call.rejects or cli_help.codes.usage is None:
        return rejects(call)
    return call.code == cli_help.codes.usage, f"expected the usage code, {cli_help.codes.usage}"


def prints_refusal(call: Call) -> Requirement:
    return is_refusal(call.json), "stdout is neither a refused outcome nor an error object"


def is_quiet(call: Call) -> Requirement:
    return not call.stderr.strip(), "it wrote to stderr"


def valid(what: str, fault: str) -> Requirement:
    return not fault, f"not a valid {what}: {fault}"
