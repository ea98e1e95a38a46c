"""Which keys each table has, for telling the operator where a stray one belongs."""

import re
from functools import lru_cache
from importlib import import_module

from monitor.config.problems import nearest
from monitor.profiles import PROFILES

_HOMES = {
    "the top of the file, above every table": "include",
    "[monitor]": """database listen concurrency keep contact exclude canaries heartbeat
        heartbeat_interval public_url token public metrics_sites broker""",
    "[[site]] or [defaults]": """labels profiles interval retry confirm expires_after warn_before
        accept_after require only ignore tolerate
        allow_networks allow_writes ca_file proxy queue
        timeout oauth client_cert""",
    "[[site]]": "url name",
    "oauth": "token_url client_id client_secret scope audience resource",
    "client_cert": "cert key",
    "[[watchlist]]": "file",
    "[[webhook]]": "format secret routing_key match remind rate",
    "[[site]], [defaults] or [[webhook]]": "headers",
    "match": "kind severity change",
    "[[maintenance]]": "cron duration timezone",
}


def homes() -> dict[str, str]:
    """Where each key belongs. This imports every profile's reader, so it waits for a mistake."""
    keys: dict[str, list[str]] = {home: text.split() for home, text in _HOMES.items()}
    of_profiles: dict[str, str] = {}
    for table in (profile.table for profile in PROFILES.values() if profile.table):
        keys["[[site]]"] += table.keys
        if table.file:
            keys[f"[[{table.file.table}]]"] = ["skip", "project"]
        for home, inner in import_module(table.module).keys().items():
            of_profiles = dict.fromkeys(inner, home) | of_profiles
    return of_profiles | {key: home for home in keys for key in keys[home]}


@lru_cache(maxsize=256)  # a generated config repeats its mistake in every entry
def unknown_key(key: str, known: tuple[str, ...]) -> str:
    if not re.fullmatch(r"(?!whsec_)[\w .-]{1,30}", key):
        return f"a key is unknown (and not shown: it may be a secret); use {', '.join(known)}"
    if near := nearest(key, known, cutoff=0.8):
        return f'unknown key "{key}"; did you mean "{near}"?'
    home_of = homes()
    if key in home_of:
        return f'the key "{key}" does not belong here; move it to {home_of[key]}'
    elsewhere = nearest(key, home_of, cutoff=0.8)
    if elsewhere:
        return f'unknown key "{key}"; did you mean "{elsewhere}", in {home_of[elsewhere]}?'
    if near := nearest(key, known):
        return f'unknown key "{key}"; did you mean "{near}"?'
    return f'unknown key "{key}"; remove it, or use one of {", ".join(known)}'
