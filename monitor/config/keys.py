"""Which keys each table has, for telling the operator where a stray one belongs."""

import re
from functools import lru_cache

from monitor.config.problems import nearest

_HOMES = {
    "the top of the file, above every table": "include",
    "[monitor]": """database listen concurrency keep contact exclude canaries heartbeat
        heartbeat_interval public_url token public metrics_sites broker""",
    "[[site]] or [defaults]": """labels profiles interval retry confirm expires_after warn_before
        accept_after require only ignore allow_networks allow_writes ca_file proxy queue""",
    "[[site]]": "url name assertion affordance ax",
    "[[site.assertion]]": "id describe request expect",
    "an assertion's request": "method path body",
    "[[site.affordance]]": "requires via returns",
    "[site.ax]": """cli http routes mcp inventory conformance mock guard home env state volatile
        events sample failure_copy_allow width timeout commit call_tools""",
    "[[watchlist]]": "file",
    "[[webhook]]": "format secret routing_key headers match remind rate",
    "match": "kind severity",
    "[[maintenance]]": "cron duration timezone",
}
HOME_OF = {key: home for home, keys in _HOMES.items() for key in keys.split()}


@lru_cache(maxsize=256)  # a generated config repeats its mistake in every entry
def unknown_key(key: str, known: tuple[str, ...]) -> str:
    if not re.fullmatch(r"(?!whsec_)[\w .-]{1,30}", key):
        return f"a key is unknown (and not shown: it may be a secret); use {', '.join(known)}"
    if near := nearest(key, known, cutoff=0.8):
        return f'unknown key "{key}"; did you mean "{near}"?'
    if key in HOME_OF:
        return f'the key "{key}" does not belong here; move it to {HOME_OF[key]}'
    elsewhere = nearest(key, HOME_OF, cutoff=0.8)
    if elsewhere:
        return f'unknown key "{key}"; did you mean "{elsewhere}", in {HOME_OF[elsewhere]}?'
    if near := nearest(key, known):
        return f'unknown key "{key}"; did you mean "{near}"?'
    return f'unknown key "{key}"; remove it, or use one of {", ".join(known)}'
