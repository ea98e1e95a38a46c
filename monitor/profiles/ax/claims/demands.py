"""What several claims ask of a CLI call."""

from monitor.profiles.ax.evidence import Call
from monitor.profiles.ax.rows import Demand
from monitor.profiles.ax.rules.envelopes import is_refusal
from monitor.profiles.ax.rules.help import Help


def succeeds(call: Call) -> Demand:
    return call.code == 0, "expected exit 0"


def rejects(call: Call) -> Demand:
    return call.rejects, "it was not refused"


def rejects_as_usage(call: Call, said: Help) -> Demand:
    if not call.rejects or said.codes.usage is None:
        return rejects(call)
    return call.code == said.codes.usage, f"expected the usage code, {said.codes.usage}"


def prints_refusal(call: Call) -> Demand:
    return is_refusal(call.json), "stdout is neither a refused outcome nor an error object"


def is_quiet(call: Call) -> Demand:
    return not call.stderr.strip(), "it wrote to stderr"


def valid(what: str, fault: str) -> Demand:
    return not fault, f"not a valid {what}: {fault}"
