"""Matching media types."""

from collections.abc import Collection

FORM = "application/x-www-form-urlencoded"


def is_form(media_type: str) -> bool:
    """Whether each property of a body is encoded by itself."""
    return media_type.startswith((FORM, "multipart/"))


def normal(media_type: str) -> str:
    """In lower case, with its parameters in order, and without a `charset`."""
    base, *parameters = (each.strip() for each in media_type.lower().replace('"', "").split(";"))
    kept = sorted(each for each in parameters if each and not each.startswith("charset="))
    return "; ".join([base, *kept])


def covering(media_type: str, offered: Collection[str]) -> str | None:
    """The most exact of `offered` that includes `media_type`."""
    base = media_type.partition(";")[0]
    kind, _, subtype = base.partition("/")
    suffix = subtype.rpartition("+")[2]
    wider = (media_type, base, f"{kind}/*+{suffix}", f"{kind}/*", "*/*")
    return next((each for each in wider if each in offered), None)


def within(media_type: str, offered: Collection[str]) -> list[str]:
    """Those of `offered` that `media_type` includes."""
    return sorted(each for each in offered if covering(each, [media_type]))
