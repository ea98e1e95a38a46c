from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from monitor.mcp.events import Event, EventParser
from monitor.mcp.transport import Budget
from monitor.model.budget import CheckBudget

STREAM = b"\xef\xbb\xbfdata: a\r\ndata:b\r\n\r\n:\n\nevent: endpoint\rdata:  c\r\rid: 7\ndata: d"


@given(st.sets(st.integers(1, len(STREAM) - 1)))
def test_events_do_not_depend_on_how_the_stream_is_cut(cuts):
    parser, edges = EventParser(Budget(CheckBudget())), [0, *sorted(cuts), len(STREAM)]
    events = [event for start, end in pairwise(edges) for event in parser.feed(STREAM[start:end])]
    assert events == [Event("message", b"a\nb"), Event("endpoint", b" c")]
    assert (parser.finish(), parser.last_id) == ([Event("message", b"d")], "7")
