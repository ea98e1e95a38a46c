"""From bytes to text: one way for files, and one for pages."""

#: The first that fits is taken. The library's own ranking goes by what looks like prose, and would
#: read UTF-8 with a zero-width space as Windows-1252, or a random password as UTF-16.
_PREFERRED = {"utf_8": 0, "cp1252": 1}
_ENCODINGS = [*_PREFERRED, "utf_16", "utf_32", "utf_16_le", "utf_16_be"]
#: Only text that is over a third NULs, as UTF-16 is when read as UTF-8, is too odd to fit.
_MOST_ODDNESS = 3.0


def file_text(raw: bytes) -> str:
    """As editors and spreadsheets save it, less its byte order mark. Raises UnicodeError."""
    from charset_normalizer import from_bytes

    fitting = from_bytes(
        raw, cp_isolation=_ENCODINGS, threshold=_MOST_ODDNESS, preemptive_behaviour=False
    )
    if not fitting:
        raise UnicodeError("not text in UTF-8, UTF-16, UTF-32 or Windows-1252")
    return str(min(fitting, key=lambda each: _PREFERRED.get(each.encoding, len(_PREFERRED))))


def page_text(body: bytes, content_type: str | None) -> str:
    """As a browser reads it: by its byte order mark, `Content-Type` or own declaration."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(content_type, body)[1]
