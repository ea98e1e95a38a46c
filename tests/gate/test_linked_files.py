"""Collecting the files that a document links to."""

import asyncio

import pytest

from monitor.text.linked_files import MAX_FILES, TooMuchLinkedError, parse_with_linked


def collect(count, fetched):
    async def parse(files):
        return {f"file:///{n}" for n in range(count)} - files.contents.keys() or "parsed"

    async def fetch(url):
        fetched.append(url)
        return b"{}"

    async def links_in(_name, _contents):
        return set()

    return asyncio.run(parse_with_linked("file:///root", b"{}", parse, fetch, links_in))[0]


def test_files_up_to_the_limit_are_read_and_one_more_is_refused_at_once():
    fetched = []
    with pytest.raises(TooMuchLinkedError, match="more than 10,000 files"):
        collect(MAX_FILES + 1, fetched)
    assert fetched == []
    assert (collect(MAX_FILES, fetched), len(fetched)) == ("parsed", MAX_FILES)
