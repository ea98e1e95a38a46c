"""What must hold for any sequence of losses and acceptances."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.model.incident import Kind
from monitor.model.terms import Rule
from tests.support.story import DOWN, STATES, Story, claim, seen
from tests.support.toy.check import observation_of

TEXTS = st.sampled_from(["one", "two", "three"])


def claims(name):
    return st.none() | st.builds(
        claim,
        st.just(name),
        st.sampled_from(["pass", "pass", "unknown", "fail"]),
        st.sampled_from(STATES),
        st.sampled_from(["xy", "xy", "x", "y"]),
        TEXTS,
    )


@st.composite
def gadgets(draw):
    size = {"type": "string", "maxLength": draw(st.sampled_from([3, 6, 9]))}
    texts = draw(st.fixed_dictionaries({"text": TEXTS}, optional={"hint": TEXTS}))
    return texts | {"input": {"type": "object", "properties": {"size": size}}}


surfaces = st.builds(lambda *found: seen(*filter(None, found)), claims("a"), claims("b"))
listings = st.fixed_dictionaries({"lamp": gadgets()}, optional={"horn": gadgets()})


@st.composite
def scripts(draw):
    """A profile, day one, and steps. A few versions of a site recur, as after a rollback."""
    profile = draw(st.sampled_from(["surface", "toy"]))
    version = surfaces if profile == "surface" else listings.map(observation_of)
    versions = draw(st.lists(version, min_size=2, max_size=4))
    checks = st.tuples(st.sampled_from([*versions, *versions, DOWN]), st.integers(1, 3))
    others = st.sampled_from(["accept all", "load a page", "accept the page", 0, -1])
    return profile, versions[0], draw(st.lists(checks | checks | others, min_size=5, max_size=25))


def play(script, confirm):
    """After each step, yields the story, what it saw, and what was shown to whoever accepted."""
    profile, day_one, steps = script
    story, page = Story(profiles=(profile,), confirm=confirm).sees(day_one), []
    for step in steps:
        if isinstance(step, tuple):
            for _ in range(step[1]):
                yield story.sees(step[0]), step[0], []
            continue
        shown = on_show(story)
        if step == "load a page":
            page = shown
        elif step == "accept the page":
            story.accepts(shown=[each.token for each in page])
            yield story, None, page
        elif step == "accept all":
            story.accepts()
            yield story, None, shown
        elif drifts := open_drift(story):
            story.accepts(incident=drifts[step].id)
            yield story, None, drifts[step].changes


def open_drift(story):
    return [each for each in story.incidents if each.kind is Kind.DRIFT and not each.resolution]


def on_show(story):
    return [c for each in open_drift(story) for c in each.changes if c.key in each.outstanding]


def baselines(story):
    return {key: each.baseline for key, each in story.standings.items() if each.baseline}


def lowered(old, new):
    """What a baseline has given up, or says anew: worked out here without the rules' help."""
    if new is None:
        return {""}
    before, after = ({term.name: term for term in each.terms} for each in (old, new))
    found = {""} if (old.outcome, new.outcome) == ("pass", "unknown") else set()
    for name, term in (before | after).items():
        was, now = before.get(name), after.get(name)
        if term.rule is Rule.WORDING:
            is_lower = now and was != now
        else:
            is_lower = was and (now is None or now.number < was.number)
        found |= {name} if is_lower else set()
    return found


many = settings(max_examples=150)


@many
@given(scripts(), st.integers(1, 3))
def test_nothing_is_in_the_baseline_that_was_neither_held_nor_shown(script, confirm):
    profile, day_one, _ = script
    before = baselines(Story(profiles=(profile,)).sees(day_one))
    served = {(each.key, term) for each in day_one.findings for term in each.terms}
    for story, observation, accepted in play(script, confirm):
        after = baselines(story)
        if observation:
            served |= {(each.key, term) for each in observation.findings for term in each.terms}
        assert {(key, term) for key, each in after.items() for term in each.terms} <= served
        for key, old in before.items():
            details = [d for change in accepted if change.key == key for d in change.losses]
            shown = {each.subject for each in details}
            assert lowered(old, after.get(key)) <= shown
            texts = {t.name: t.values[0] for t in after.get(key, old).terms if t.rule == "wording"}
            for name in lowered(old, after.get(key)) & texts.keys():
                assert (name, texts[name]) in {(each.subject, each.after) for each in details}
        if profile == "toy":  # A new gadget's text waits for review.
            for key in after.keys() - before.keys() - {change.key for change in accepted}:
                assert [term for term in after[key].terms if term.rule is Rule.WORDING] == []
        before = after


@many
@given(scripts(), st.integers(1, 3))
def test_every_confirmed_loss_is_in_an_open_incident_and_nothing_else_is(script, confirm):
    for story, _, _ in play(script, confirm):
        lost = {key: each.loss.change for key, each in story.standings.items() if each.loss}
        shown = on_show(story)
        assert {change.key for change in shown} == lost.keys()
        assert {change.token for change in lost.values()} <= {change.token for change in shown}


@many
@given(scripts(), st.integers(1, 3))
def test_no_loss_is_told_twice_while_it_lasts(script, confirm):
    last, times, count = None, 0, 0
    for story, observation, _ in play(script, confirm):
        told = Counter(
            (key, detail.id)
            for incident in open_drift(story)
            for key, details in incident.told.items()
            for detail in details
        )
        assert set(told.values()) <= {1}
        times = times + 1 if observation and observation is last else 1
        steady = times > confirm and not any(each.flapping for each in story.incidents)
        assert len(story.incidents) == count or not steady
        last, count = observation, len(story.incidents)


@many
@given(scripts(), st.integers(1, 3))
def test_a_site_that_stays_below_its_baseline_is_told(script, confirm):
    profile, day_one, steps = script
    *_, (story, _, _) = play((profile, day_one, [*steps, (day_one, 10)]), confirm)
    found = {each.key: each for each in day_one.findings}
    for key, baseline in baselines(story).items():
        finding = found.get(key)
        is_below = finding is None or finding.outcome == "fail" or lowered(baseline, finding)
        assert not is_below or key in {change.key for change in on_show(story)}
