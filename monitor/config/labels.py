"""A site's labels, which also serve as Prometheus labels."""

import re

from monitor.config import values
from monitor.config.problems import quoted
from monitor.errors import OperatorError


def read_labels(value: object) -> dict[str, str]:
    labels = {}
    for name, given in values.table(value).items():
        if isinstance(given, dict | list):
            raise OperatorError(
                f'{quoted(name)} takes one value; write it like "team.name" = "payments"'
            )
        labels[values.composed(name)] = label_value(given)
    return labels


def label_value(value: object) -> str:
    return values.composed(values.scalar(value))


class LabelNames:
    """Every label name of a config. All sites share one metric, so no two may collide in it."""

    def __init__(self) -> None:
        self._by_exported: dict[str, str] = {}

    def problem(self, name: str) -> str | None:
        exported = re.sub(r"[^a-zA-Z0-9_]", "_", name)
        if not exported.strip("_"):
            return f"{quoted(name)} cannot name a Prometheus label; use ASCII letters or digits"
        other = self._by_exported.setdefault(exported, name)
        if other != name:
            return f"{quoted(name)} and {quoted(other)} are one label to Prometheus; use one name"
        return None
