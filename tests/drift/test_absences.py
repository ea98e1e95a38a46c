"""What a profile looked for and did not find counts only where it was expected."""

from monitor.model.observation import Absence
from tests.support.story import Story, check, seen

THERE = seen(check("guide"))
GONE = seen(absences=(Absence("check:guide", "it answered 404", "curl -i /guide"),))
REFUSED = seen(absences=(Absence("check:guide", "it answered 403", "curl", known=False),))


def test_what_was_never_offered_is_not_missed():
    story = Story().sees(GONE, REFUSED, times=3)
    assert (story.told, story.state, story.watch.note) == ([], "passing", "")


def test_a_withdrawal_says_what_came_and_how_to_see_it():
    story = Story().sees(THERE).confirms(GONE)
    assert story.told == ["drift check:guide withdrawn"]
    [change] = story.incidents[0].changes
    assert (change.after, change.reproduce) == ("it answered 404", "curl -i /guide")


def test_what_cannot_be_read_is_not_withdrawn_but_goes_stale_until_it_is_ignored():
    story = Story(expires_after=600).sees(THERE).sees(REFUSED, times=12).waits(1)
    assert story.told == ["stale"]
    assert story.watch.note == "Not all could be read: it answered 403."
    story.configure(ignore=("check:guide",))
    assert story.confirms(REFUSED).state == "passing"
