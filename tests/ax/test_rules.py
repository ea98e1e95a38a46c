import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.profiles.ax.rows import NotApplicableError
from monitor.profiles.ax.rules import dev_commands, envelopes, state, usage, words
from monitor.profiles.ax.rules.help import Command, read_help
from monitor.profiles.ax.rules.messages import Message, json_messages
from monitor.profiles.ax.rules.next_steps import cli_gives_next_step, http_gives_next_step
from monitor.profiles.ax.rules.person_only import is_reserved
from monitor.profiles.ax.rules.placeholders import Samples, bogus
from monitor.profiles.ax.rules.vague_errors import is_vague
from tests.ax.sample.notes import Notes

OVERVIEW = """\
Usage: tool COMMAND
  list      Show them
    get:  Show one
  rm, del   Drop one
  Upper     No row
     deep   No row
  tight No row
Exit codes: 0 ok, 1 error,
  64 usage, 1000 things
Note: 9 lives
"""


def command(*lines, name="do"):
    return Command(name, "private", lines)


def test_command_lines_group_by_quotes_and_know_no_escapes():
    assert words.split("""a  "b c" 'd "e"' f\\ $g "" """) == ("a", "b c", 'd "e"', "f\\", "$g", "")
    assert words.default_name("node 'my bin/tool.mjs'") == "tool"
    assert words.default_name("python tool.py") == "tool.py"


def test_without_help_json_the_overview_gives_commands_and_exit_codes():
    cli_help = read_help("tool", None, OVERVIEW)
    assert [c.name for c in cli_help.commands] == ["list", "get"]
    assert cli_help.listed == {"list", "get", "rm", "del"}
    assert (cli_help.codes.documented, cli_help.codes.usage) == ({0, 1, 64}, 64)


def test_a_twin_is_the_command_with_its_longest_run_of_words():
    cli_help = read_help("tool", {"commands": [{"name": "room"}, {"name": "room join"}]}, "")
    assert cli_help.resolve("tool room join <room id>").name == "room join"
    assert cli_help.resolve("room joint").name == "room"
    assert cli_help.resolve("join") is None


@pytest.mark.parametrize(
    ("lines", "declared", "expected"),
    [
        (["do [--a [<b>]] [--json]"], False, ()),
        (["do <message id>"], False, ("<message id>",)),
        (["do <a> <b>", "do --all", "do a|b", "do <a>#<b>", "do <a>...", "do <a|b>"], True, None),
        (["do purge", "do list"], False, ("list",)),
        (["do purge", "do list"], True, ("purge",)),
    ],
)
def test_the_read_call_is_the_first_usable_line(lines, declared, expected):
    assert usage.read_arguments(command(*lines), declares_read_only=declared) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("do [--json] [--limit <n>]", ("--limt", "2")),
        ("do [--why <w>] [--last N]", ("--las", "2")),
        ("do [--all] [--limit N]", ("--allx",)),
        ("do [--x] [--agent <a>] [--Big]", None),
    ],
)
def test_the_typo_misspells_the_first_flag_of_a_commands_own(line, expected):
    typo = usage.typo(command(line))
    assert (typo and typo.words) == expected


@pytest.mark.parametrize(
    ("lines", "inline"),
    [
        (["do <room> -"], False),
        (["do <room> [-]"], False),
        (['do <room> - --why "<reason>"'], False),
        (["do <room> -", "undo <room> <text>"], False),
        (["do <room> -", "do <room> [--a] <text>"], True),
        (["do <room> - [--body <text>]"], True),
        (['do "<text>"', "do <room> -"], True),
        (["do {<text> | -}"], True),
        (["do {-|<text>|none}"], True),
    ],
)
def test_stdin_needs_an_argument_form(lines, inline):
    assert usage.stdin_lines(command(*lines))
    assert usage.takes_text_as_argument(command(*lines)) is inline


def test_an_action_is_aimed_at_nothing_and_then_at_the_samples():
    action = command('do on|off <room>#<message id> <name> "<text>"|- - --why <w> [--x <y>]')
    arguments = usage.action_arguments(action)
    assert bogus(arguments) == ("on", "axxraynoref#axxraynoref", "ax-xray", "axxraynoref", "-")

    def filled(*pairs):
        return Samples(pairs).fill_action(action, arguments)[1]

    assert filled(("room", "r"), ("message", "m")) == "r#m"
    assert filled(("message", "r#m")) == "r#m"
    assert filled(("<room>#<message id>", "a"), ("do:<room>#<message id>", "b")) == "b"
    with pytest.raises(NotApplicableError, match="--sample room="):
        filled(("message", "m"))


def test_samples_come_from_the_first_ref_of_each_named_array():
    samples = Samples([("room", "given")])
    samples.learn([{"id": "t", "Replies": [{}, {"ref": "", "id": "y1"}, {"ref": "y2"}]}], "tasks")
    samples.learn({"rooms": [{"ref": "r"}], "tasks": [{"ref": "late"}]}, "")
    assert samples.fill(("<task>", "<reply.id>", "<room>", "<word>")) == ("t", "y1", "given", "the")


@pytest.mark.parametrize("ref", ["--delete-all", "-f", "-", "a\0b", "\ud800", "a" * 5000], ids=len)
def test_a_ref_that_could_be_no_operand_gives_way_to_the_next(ref):
    samples = Samples([])
    samples.learn([{"ref": ref}, {"ref": "-1001"}], "rooms")
    assert samples.fill(("<room>",)) == ("-1001",)


def test_a_delta_is_a_multiset_without_keys_or_volatile_values():
    def delta(before, after):
        return state.delta(state.snapshot([before], ["at"]), state.snapshot([after], ["at"]))

    moved = delta('{"a": [1, {"at": 1}], "b": 2}', '{"c": 2, "a": [{"at": 2}, 1]}')
    assert moved.empty
    assert not moved.identical
    assert delta("[1]", '[1, {"kind": "REFUSAL"}]').only_refusals
    assert not delta("[1]", "[1, 1]").only_refusals
    assert not delta("log", "log, refused").only_refusals


@pytest.mark.parametrize(
    ("text", "cli", "http"),
    [
        ("Try again", True, True),
        ("no room, pick another", True, True),
        ("no room to pick", False, False),
        ("no room: running late", False, False),
        ("it needs --why", True, True),
        ('it needs "--why"', True, False),
        ("see tool list", True, True),
        ("tool: no room", False, False),
        ("maybe `list`", True, False),
        ("they are at GET /rooms", False, True),
        ("they are at /api/rooms", False, True),
    ],
)
def test_an_error_teaches_by_the_standards_signs(text, cli, http):
    assert cli_gives_next_step(text, read_help("tool", None, OVERVIEW)) is cli
    assert http_gives_next_step(text, "/api", "tool") is http


@pytest.mark.parametrize(
    "text",
    [
        *("Something went wrong", "Couldnt save", "We couldn\u2019t save. Cause: the disk is full"),
        *("Could not save: try again later", "Unable to save: EIO", "An unexpected error occurred"),
        *("Could not save because it didn't work", "Failed to load: there was a problem"),
        *("Could not save - unable to write it", "Error", "(Upload failed!)", "The upload failed."),
        *("Error: unknown command", "Sync failure \u2014 it broke", "Error: oops"),
    ],
)
def test_a_failure_with_no_cause_is_vague(text):
    assert is_vague(text)


@pytest.mark.parametrize(
    "text",
    [
        *("Could not save: the disk is full", "Unable to send \u2013 the room is closed"),
        *("Couldn't save because the disk is full.", "error", "upload.failed", "No errors"),
        *(
            "Show errors",
            "Error: build failed twice",
            "The third upload failed",
            "Errors are logged",
        ),
        "Failed to send the note",
        *("3 failed", "0 errors", "12 tests failed.", "(1 error)", "Step 3 failed", "2 errors: a"),
    ],
)
def test_a_cause_or_a_plain_label_is_not_vague(text):
    assert not is_vague(text)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Run `cd x && FOO=1 make all`", ["FOO=1 make all"]),
        ("Run npm install, then go on", ["npm install"]),
        ("Try git pull and retry", ["git pull"]),
        ("Use `$ git frobnicate`", ["$ git frobnicate"]),
        ("Run `node scripts/x.mjs`", ["node scripts/x.mjs"]),
        ("Run `./bin/setup` or `go test`", ["./bin/setup", "go test"]),
        ("Run `pnpm dlx tsx a` or `yarn seed`", ["pnpm dlx tsx a", "yarn seed"]),
        ("See ./src/app.ts or tsconfig.app.json.", ["./src/app.ts", "tsconfig.app.json"]),
        ("Needs git 2 or `make sure` or `npm i -g tool` or `npx tool` or `yarn info`", []),
        ("Ask yarn seed, see https://x.example/src/a or ~/src/a or /etc/Makefile", []),
        ("Run `python /opt/a.py` or `bash -c`; my-node a.js; Makefile-like", []),
        ("Needs node:fs/promises", []),
        ("Needs `node:fs/promises`, or see git/config and npm/cli", []),
        ("Your cargo is ready.", []),
        ("Load the cargo. The cargo arrives today", []),
        ("Needs node:fs, so run npm install", ["npm install"]),
        ("Run cargo build --release, or `cargo frob`", ["cargo frob", "cargo build --release"]),
    ],
)
def test_developer_commands_and_repository_paths_are_found(text, found):
    assert dev_commands.offences(Message(text)) == found


def test_only_advice_and_explanations_in_json_are_messages():
    document = {
        "title": "data",
        "reason": "why",
        "error": {"code": "id", "fix": ["step"], "more": {"sourceCheckout": True, "a": "dev"}},
        "rows": [{"summary": "data"}, {"ax": "x", "in": {"detail": "told", "preciseFailure": "p"}}],
    }
    messages = list(json_messages(document, is_help=False))
    assert [m.text for m in messages if m.advises] == ["id", "step", "dev"]
    assert [m.text for m in messages if m.explains] == ["why", "step", "dev", "told"]
    assert [m.text for m in messages if m.for_checkouts] == ["dev"]
    assert [m.text for m in messages if m.explains and m.excused] == ["told"]


@pytest.mark.parametrize(
    "id_",
    [
        *("unmute", "un-mute", "stopMute", "admitAll", "let_in", "letinall", "toggleMyCamera"),
        *("turnmicon", "camera", "startRecording", "join-the-call", "pickUp", "answerIncomingCall"),
        *("shareScreen", "decline", "present"),
    ],
)
def test_an_action_that_exposes_the_person_is_reserved(id_):
    assert is_reserved(id_)


@pytest.mark.parametrize(
    "id_",
    [
        *("mute", "cameraOff", "stopsharing", "endCall", "join", "joinChannel", "shareFile"),
        *("acceptInvite", "recordNote", "campaign", "send", ""),
    ],
)
def test_other_actions_are_free(id_):
    assert not is_reserved(id_)


@pytest.mark.parametrize(
    ("change", "fault", "extras"),
    [
        ({}, "", []),
        ({"target": {"kind": "a", "id": "b", "name": "c"}, "note": 1}, "", ["note"]),
        ({"audience": {"only": True, "who": "me"}}, "audience.only", []),
        ({"postcondition": {"checked": True, "holds": True, "how": "x"}}, "only planned", []),
        ({"receipt": {"id": "1", "at": "2", "by": "3"}}, "receipt", []),
        ({"error": None}, "error", []),
        ({"state": "needs-human"}, "human is missing", []),
        (
            {"summary": ["a"], "receipt": "r", "next": ["n"]},
            "summary",
            ["summary", "next", "receipt"],
        ),
    ],
)
def test_an_outcome_is_validated_and_its_extras_are_named(tmp_path, change, fault, extras):
    outcome = Notes(["send"], {"HOME": tmp_path}).outcome("planned", "Soon.") | change
    found = envelopes.outcome_fault(outcome)
    assert fault in found
    assert bool(found) == bool(fault)
    assert envelopes.extras(outcome) == extras


@pytest.mark.parametrize(
    "unit", ["a", "a.", " ", "unable to ", "<", '"', "[", "--a", "`", ", ", "1", "error ", "|"]
)
def test_no_text_makes_a_rule_take_quadratic_time(unit):
    """At this size a quadratic rule would outlast the test's time limit."""
    text = unit * (400_000 // len(unit)) + ": a b"
    cli_help = read_help(
        "tool", {"commands": [{"name": "do", "usage": text}]}, f"Exit codes: {text}"
    )
    usage.takes_text_as_argument(cli_help.commands[0])
    usage.read_arguments(cli_help.commands[0], declares_read_only=True)
    is_vague(text), cli_gives_next_step(text, cli_help), cli_help.resolve(text)
    assert dev_commands.offences(Message(text, "fix")) == []


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a <>[]|-#"', max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "code", "reason", "meaning"]), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(st.text("a ", max_size=3), JSON, JSON)
def test_any_help_json_gives_calls_and_never_an_error(name, line, other):
    entry = {"name": name, "usage": line, "effect": other, "readOnly": other}
    document = {"commands": [entry], "exitCodes": other, "voice": other, "personOnly": other}
    (found,) = read_help("tool", document, "").commands
    usage.typo(found), usage.takes_text_as_argument(found)
    read = usage.read_arguments(found, declares_read_only=False) or ()
    assert all(isinstance(word, str) for word in (*read, *bogus(usage.action_arguments(found))))
