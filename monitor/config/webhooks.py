"""`[[webhook]]` tables."""

import re
from functools import partial
from pathlib import Path

from monitor.config import values
from monitor.config.duration import parse_duration
from monitor.config.entry import Entry, Reader, TableLocation
from monitor.config.match import match_table, read_match
from monitor.errors import OperatorError
from monitor.model.webhook import FORMATS, Rate, Webhook
from monitor.secrets.secret import Secret

PAGERDUTY_URL = "https://events.pagerduty.com/v2/enqueue"

#: Teams takes 25 messages in 5 minutes, and digests count too.
_DEFAULT_RATES = {"slack": Rate(10), "discord": Rate(10), "teams": Rate(4), "apprise": Rate(10)}
#: These open and close an alert for each incident, which a digest cannot do.
_HEAR_EACH = ("pagerduty", "alertmanager")
_RATE = re.compile(r"([0-9]{1,9})(?: ?(?:/|per ) ?(.+))?")


def webhook_readers(folder: Path) -> dict[str, Reader]:
    secret = partial(values.secret, folder)
    return {
        "name": values.name,
        "url": secret,
        "format": values.one_of(FORMATS),
        "secret": values.several(secret),
        "secrets": values.several(secret),
        "routing_key": secret,
        "headers": partial(values.headers, folder),
        **values.network_readers(folder),
        "match": match_table,
        "remind": values.or_off(parse_duration),
        "rate": _rate,
    }


def read_webhooks(entries: list[Entry]) -> tuple[Webhook, ...]:
    webhooks = []
    places: dict[str, TableLocation] = {}
    for entry in entries:
        webhook = _webhook(entry)
        if webhook is None:
            continue
        if webhook.name in places:
            entry.report("name", f"is also the name of {places[webhook.name]}; rename one")
        places.setdefault(webhook.name, entry.place)
        webhooks.append(webhook)
    return tuple(webhooks)


def _webhook(entry: Entry) -> Webhook | None:
    found = entry.read(webhook_readers(entry.place.document.folder))
    found["match"] = read_match(entry.inner("match", found.get("match", {})))
    entry.require("name", '"ops"')
    if "format" in entry.data and "format" not in found:
        return None
    form = found.get("format", "standard")
    _check_format(entry, form, limited=found.get("rate") is not None)
    if form == "pagerduty":
        found.setdefault("url", Secret("literal", PAGERDUTY_URL))
    if form in _DEFAULT_RATES:
        found.setdefault("rate", _DEFAULT_RATES[form])
    found["secrets"] = found.pop("secret", ()) + found.get("secrets", ())
    return Webhook(**found) if "name" in found and "url" in found else None


def _check_format(entry: Entry, form: str, *, limited: bool) -> None:
    if form == "pagerduty":
        entry.require("routing_key", '{ env = "PAGERDUTY_KEY" }')
    else:
        entry.require("url", '{ env = "OPS_WEBHOOK" }')
        if "routing_key" in entry.data:
            entry.report("routing_key", 'is for PagerDuty; remove it, or set format = "pagerduty"')
    if limited and form in _HEAR_EACH:
        entry.report("rate", f"{form} must hear each incident, not a digest; remove the rate")
    if form == "apprise":
        for key in sorted(entry.data.keys() & {"headers", "secret", "secrets", "ca_file", "proxy"}):
            entry.report(key, "Apprise takes everything from its URL; remove this key")


def _rate(value: object) -> Rate | None:
    if value is False:
        return None
    rate = _RATE.fullmatch(str(value).strip())
    if not rate:
        raise OperatorError('is not a rate; write messages a minute, "3/5s", or 0 for no limit')
    period = rate[2] or "1m"
    seconds = parse_duration(f"1{period}" if period.isalpha() else period)
    return Rate(int(rate[1]), seconds) if int(rate[1]) else None
