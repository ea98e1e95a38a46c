"""Where `login` keeps each sign-in. Whether a site has one is told without the SDK's import."""

import hashlib
import json
import os
from pathlib import Path

from monitor.model.credentials import SignIn
from monitor.model.site import Site, Target
from monitor.product import NAME
from monitor.secrets.secret import Secret


def sign_ins_folder() -> Path:
    """A relative path is ignored, since it would put tokens in whatever project we run in."""
    service = Path(os.environ.get("STATE_DIRECTORY", "").partition(":")[0])
    if service.is_absolute():
        return service / "sign-ins"
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    if not state.is_absolute():
        state = Path(os.path.expanduser("~/.local/state"))  # noqa: PTH111 (Path's can raise)
    return state / NAME / "sign-ins"


def sign_in_of(site: Site, url: str) -> SignIn:
    """It belongs to the name and the whole URL, so an edited entry gets nobody else's tokens."""
    digest = hashlib.sha256(json.dumps([site.name, url]).encode()).hexdigest()
    return SignIn(site.name, Secret("literal", url), sign_ins_folder() / digest)


def has_own_token(site: Site, target: Target) -> bool:
    """Whether the config gives it a token, which outranks a sign-in."""
    names = [name for name, _ in site.headers] + target.header_names()
    return bool(site.oauth) or "authorization" in map(str.lower, names)


def stored_sign_in(site: Site, profile: str) -> SignIn | None:
    """The sign-in that a check under this profile uses."""
    target = site.targets.get(profile)
    url = target.credentials_url() if target and not has_own_token(site, target) else None
    sign_in = sign_in_of(site, url) if url else None
    return sign_in if sign_in and os.path.isdir(sign_in.folder) else None  # noqa: PTH112 (as above)


def sign_ins_changed_at() -> float | None:
    """When a site last signed in or out."""
    try:
        return sign_ins_folder().stat().st_mtime
    except OSError:
        return None
