import json
import signal
import zlib

from monitor import schemas
from monitor.model.change import short_digest
from monitor.model.observation import Finding, ManifestStatus, Observation, Outcome, Verdict
from monitor.model.report import Report
from monitor.model.terms import Rule, Schema, Term
from tests.support.toy.config import ToyTarget

#: Comparing this schema never ends.
ENDLESS = {"type": "object", "required": ["for ever"]}


async def check(site, session, now):
    target = site.target(ToyTarget)
    headers = {"X-Key": target.key.reveal()} if target.key else {}
    answer = await session.fetch(
        site.url + target.path, secret_headers=headers, timeout=30, limit=2**20
    )
    if answer.status != 200:
        note = f"It answered {answer.status}."
        return Observation(
            "toy", now, Verdict.UNKNOWN, ManifestStatus.UNJUDGED, (), Report.of({}), note
        )
    return observation_of(json.loads(answer.body), now)


def observation_of(gadgets, now=0.0):
    """The schemas stand in the listing, which is a document."""
    digest = short_digest(gadgets)
    findings = tuple(_finding(name, gadget, digest) for name, gadget in gadgets.items())
    documents = {digest: zlib.compress(json.dumps(gadgets).encode())}
    report = Report.of({"gadgets": len(gadgets)})
    return Observation(
        "toy", now, Verdict.PASS, ManifestStatus.WHOLE, findings, report, documents=documents
    )


def _finding(name, gadget, digest):
    schema = Schema(schemas.fingerprint(gadget.get("input", {})), name, digest)
    texts = (Term(Rule.WORDING, key, (gadget[key],)) for key in ("text", "hint") if key in gadget)
    terms = (Term(Rule.SCHEMA, "input", schema=schema), *texts)
    return Finding("gadget", name, Outcome.PASS, "listed", terms=terms)


def compare(pairs, documents):
    def read(schema):
        listing = json.loads(zlib.decompress(documents[schema.document]))
        return listing[schema.source].get("input", {})

    if any(read(pair.new) == ENDLESS for pair in pairs):
        signal.setitimer(signal.ITIMER_PROF, 0.5)  # So that a test need not wait a minute.
        while True:
            pass
    return [schemas.compare_input(read(pair.old), read(pair.new)) for pair in pairs]
