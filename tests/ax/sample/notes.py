"""A CLI that holds every claim. Each id in $BREAK breaks that claim.

It keeps its state in $HOME/state.json, and a line for each call in $HOME/calls.jsonl.
"""

# ruff: noqa: PTH110, PTH123 (it starts some seventy times a run, and pathlib is slow to import)

import json
import os
import sys

VOICE = "Happy noting!"
PERSON_ONLY = "Only the person can open their microphone."
USAGES = {
    "rooms": "rooms [--limit <n>] [--json]",
    "show": "show <room> [--json]",
    "find": "find <word> <room> [--json]",
    "doctor": "doctor [--json]",
    "log": "log [--json]",
    "transcript": "transcript <room> <part> [--cursor <c>] [--json]",
    "stream": "stream <room> --on <trigger> [--json]",
    "watch": "watch <room> [--timeout <time>] [--json]",
    "send": "send <room> <text>|- --why <reason> [--dry-run] [--json]",
    "follow": "follow <room> --why <reason>",
    "leave": "leave --agent <agent> [--json]",
    "reset": "reset",
}
WRITES = ("send", "follow", "leave", "reset")
SWITCHES = ("--json", "--dry-run", "--help")
STEP = {"command": "notes rooms", "why": "See the rooms"}


class RefusedError(Exception):
    pass


class Notes:
    def __init__(self, args, env):
        self.args, self.env = list(args), env
        self.broken = set(env.get("BREAK", "").split(","))
        self.as_json = "--json" in args
        self.words, self.flags = [], {}
        self.code, self.out, self.err = 0, "", ""
        self.path = f"{env['HOME']}/state.json"
        self.state = {"log": [], "following": False}
        if os.path.exists(self.path):
            with open(self.path) as file:
                self.state = json.load(file)

    def breaks(self, claim):
        return f"cli.{claim}" in self.broken or claim in self.broken

    def unless(self, claim, good, bad):
        return bad if self.breaks(claim) else good

    def write(self, entry):
        self.state["log"].append(entry)
        with open(self.path, "w") as file:
            json.dump(self.state, file)

    def say(self, text, document):
        self.out += (json.dumps(document) if self.as_json else text) + "\n"

    def run(self):
        with open(f"{self.env['HOME']}/calls.jsonl", "a") as file:
            print(json.dumps(self.args), file=file)
        try:
            self.dispatch()
        except RefusedError as refusal:
            self.code, self.err = self.code or 2, f"{refusal}\n"
            if self.as_json and not self.out:
                self.say("", {"error": {"code": "usage", "message": str(refusal)}})
        return self.code, self.out, self.err

    def dispatch(self):
        name, *rest = self.args
        if name in ("help", "--help"):
            return self.help_json() if self.as_json else self.overview()
        if name not in self.usages():
            return self.not_a_command(name)
        if "--help" in rest:
            return self.page(name)
        self.parse(name, iter(rest))
        return getattr(self, name)()

    def parse(self, name, rest):
        known = [word.strip("[]") for word in USAGES[name].split() if "--" in word]
        for word in rest:
            if not word.startswith("--"):
                self.words.append(word)
            elif word in known:
                self.flags[word] = word in SWITCHES or next(rest, "")
            elif not (self.breaks("unknown-flag") and name == "show"):
                advice = self.unless("flag-suggest", f"use {' '.join(known)}", "try notes help")
                raise RefusedError(f"{name} has no flag {word}; {advice}")

    def not_a_command(self, name):
        if name == "unmute":
            reason = self.unless("ui.person-only-refuses", PERSON_ONLY, "No.")
            raise RefusedError(f"{reason} Ask them to.")
        if name in ("edit", "delete", "remove"):
            advice = self.unless("ambiguous-verbs", "use leave or reset", "try another verb")
            raise RefusedError(f"{name} could mean several things; {advice}")
        advice = self.unless("unknown-command", "run notes --help", "try again")
        second_line = self.unless("one-line-error", "", "\nSorry.")
        raise RefusedError(f"there is no command {name}; {advice}{second_line}")

    def usages(self):
        usages = {name: usage for name, usage in USAGES.items() if name != self.env.get("DROP")}
        if self.breaks("text-as-argument"):
            usages["send"] = usages["send"].replace("<text>|", "")
        return usages

    def help_json(self):
        if self.breaks("help-parses"):
            return self.overview()
        commands = [
            {
                "name": name,
                "usage": f"notes {usage}",
                "effect": "others" if name == "send" else "private",
                "readOnly": name not in WRITES,
                "scope": "self" if name == "leave" else None,
            }
            for name, usage in self.usages().items()
        ]
        if self.breaks("help-effects"):
            del commands[-1]["effect"]
        if "UNDECLARED" in self.env:
            commands = [{k: v for k, v in c.items() if k != "readOnly"} for c in commands]
        codes = {0: "ok", 1: "error", 2: "usage", 3: "timeout", 4: "findings"}
        document = {
            "commands": commands,
            "exitCodes": [{"code": code, "name": name} for code, name in codes.items()],
            "voice": [VOICE],
            "personOnly": [{"name": "unmute", "reason": PERSON_ONLY}],
        }
        return self.say("", document)

    def overview(self):
        hidden = self.unless("named-is-listed", "", "rooms")
        rows = [f"  {name:12}Does the {name} thing" for name in self.usages() if name != hidden]
        rows += self.unless("overview-short", [], ["More."] * 60)
        rows += self.unless("help-width", [], ["é" * 101])
        rows += self.unless("voice-off-when-piped", [], [f"  {VOICE}"])
        rows += self.unless("no-dev-commands", [], ["To rebuild, run `npm run build`."])
        if "FORCE_COLOR" in self.env:
            rows += self.unless("plain-pipe", [], ["\x1b[1mNotes\x1b[0m"])
        self.out = "\n".join(["Commands:", *rows, "Exit codes: 0 ok, 1 error, 2 usage", ""])

    def page(self, name):
        self.out = f"Usage: notes {self.usages()[name]}\n"
        if name == "reset":
            self.out += self.unless("help-size", "", "Words and more words.\n" * 300)
            self.err = self.unless("command-help", "", "Loading.\n")
            self.out += self.unless("no-stack-trace", "", "    at main (/app/notes.js:3:14)\n")

    def room(self):
        if self.words[:1] != ["r1"]:
            raise RefusedError("there is no such room; run notes rooms")

    def rooms(self):
        if self.breaks("reads-stay-reads"):
            self.write("refused nothing, and marked all as read")
        text = self.unless("text-refs", "r1 Kitchen", "Kitchen")
        self.say(text, {"rooms": [{"ref": "r1", "title": "Kitchen"}]})

    def show(self):
        self.room()
        self.err = self.unless("read-json", "", "Loading.\n")
        people = self.unless("ui.read-fields", {"people": ["cook"]}, {})
        self.say("Kitchen", {"title": "Kitchen", **people})

    def find(self):
        if len(self.words) < 2 and not self.breaks("missing-arg"):
            raise RefusedError(
                self.unless("error-teaches", "a word is missing; give one", "no word")
            )

    def doctor(self):
        self.code = 4
        summary = self.unless("copy.precise-failure", "1 finding in {}", "Could not look in {}")
        report = {"ax": "checks/1", "verdict": "findings", "counts": {}, "rows": [], "exitCode": 4}
        text = self.unless("check-verdict", "", "Doctor\n") + summary.format("1m 05s")
        self.say(text, {**report, "summary": summary.format("0.4s")})

    def log(self):
        event = {
            "ax": "work-event/1",
            "id": "e1",
            "at": "2026-01-02T03:04:05Z",
            "kind": "action",
            "actor": self.unless("work-events", "agent:a", "robot"),
            "onBehalfOf": "cook",
            **dict.fromkeys(("target", "why", "receipt", "correlation")),
            "effect": "private",
        }
        self.say("", {"events": [event], **self.state})

    def watch(self):
        self.room()
        self.code = self.unless("wait-on-refs", self.unless("exit-codes", 3, 9), 2)
        resume = self.unless("wait-typed", {**STEP, "command": "notes watch r1"}, None)
        wait = {"ax": "wait/1", "state": "timed-out", "for": "a note", "since": "now"}
        self.say("Nothing yet.", {**wait, "events": [], "resume": resume, "next": []})

    def outcome(self, state, summary, **more):
        return {
            "ax": "outcome/1",
            "state": state,
            "action": self.args[0],
            "summary": summary,
            "effect": "others",
            "audience": {"only": False, "who": self.unless("audience-named", "cooks", "Everyone.")},
            "target": {"kind": "room", "id": "r1"},
            "postcondition": {"checked": False, "holds": None, "how": "notes show r1"},
            "next": [STEP],
            "receipt": None,
            **more,
        }

    def send(self):
        if "--why" not in self.flags:
            self.write(self.unless("refusals-change-nothing", "refused a send", "kept a draft"))
            raise RefusedError(self.unless("others-need-why", "add --why", "try once more"))
        if self.words[:1] != ["r1"] and self.breaks("wrong-ref-first"):
            return
        self.room()
        if "--dry-run" not in self.flags:
            self.write("sent a note")
        summary = self.unless("others-preview", "The cooks will see it.", "It would go out.")
        more = self.unless("outcome", {}, {"next": None})
        text = self.unless("fact-before-voice", "", "Ready!\n") + summary
        self.say(text, self.outcome("planned", summary, **more))

    def follow(self):
        self.room()
        self.state["following"] = True
        self.write("followed")

    def needs_consent(self):
        resume = {"command": 'notes follow <room> --why "<reason>"', "why": "They agreed"}
        human = {"reason": "The person has not asked for this", "resume": resume}
        leak = self.unless("ui.listening-needs-yes", {}, {"lines": ["hello"]})
        self.say("", self.outcome("needs-human", "Ask the person.", human=human, **leak))

    def transcript(self):
        self.room()
        if not self.state["following"]:
            return self.needs_consent()
        fresh = "--cursor" not in self.flags or self.breaks("listening-cursor")
        return self.say("", {"lines": [{"speaker": "cook"}] * fresh, "cursor": "c1"})

    def stream(self):
        self.room()
        if "--on" in self.flags:
            return self.needs_consent()
        leak = self.unless("listening-push-filtered", {}, {"speaker": "cook"})
        self.say("", {"error": {"code": "unfiltered", **leak}})
        raise RefusedError("a stream needs a trigger; add --on mention")

    def leave(self):
        if self.flags.get("--agent") != "me" and not self.breaks("ui.self-scope-refuses"):
            raise RefusedError("that agent is not you; pass --agent me")

    def reset(self):
        self.write("reset everything")


def main(args, env):
    notes = Notes(args, env)
    code, out, err = notes.run()
    if notes.breaks("voice-off-in-json") and "--limt" in args:
        out += "Bye.\n"
    return code, out, err


if __name__ == "__main__":
    code, out, err = main(sys.argv[1:], os.environ)
    os.write(2, err.encode())
    try:
        os.write(1, out.encode())
    except BrokenPipeError:
        code = 0
    sys.exit(code)
