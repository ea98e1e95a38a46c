"""All that crosses the broker. Pure."""

import hashlib
import json
from typing import Annotated

import msgspec

from monitor.model.frozen import Frozen, decode
from monitor.model.observation import Observation
from monitor.model.site import Site

_Id = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")]


class Job(Frozen, frozen=True):
    """Only names a watch. What checking it means is in the worker's own config."""

    id: _Id
    #: The daemon or command that waits for the answer.
    client: _Id
    site_key: str
    profile: str
    digest: str
    #: By the client's clock.
    asked_at: float


class Answer(Frozen, frozen=True):
    job_id: _Id
    observation: Observation


def read_job(data: bytes) -> Job | None:
    try:
        return decode(data, Job)
    except (ValueError, RecursionError):
        return None


def read_answer(data: bytes) -> Answer | None:
    try:
        answer = decode(data, Answer)
        answer.observation.report.document()  # What is stored must be readable later.
    except (ValueError, RecursionError, LookupError, TypeError, StopIteration):
        return None
    return answer


def digest_of(site: Site) -> str:
    """Of all that decides what a check of the site sees.

    Paths and secrets count only as set or not: they may differ between machines, and a digest of
    a secret would let a guess be tested.
    """
    targets = {
        profile: target.fingerprint()
        for profile, target in sorted(site.targets.items())
        if not target.runs_programs
    }
    access = sorted(site.allow_networks), site.allow_writes, bool(site.ca_file), bool(site.proxy)
    headers = sorted(name.lower() for name, _ in site.headers)
    credentials = headers, site.oauth, bool(site.client_cert)
    parts = site.url, access, targets, site.timeout, credentials, site.source_digest()
    definition = msgspec.to_builtins(parts, enc_hook=bool)
    return hashlib.sha256(json.dumps(definition).encode()).hexdigest()
