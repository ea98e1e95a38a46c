import json
import zlib

from monitor.checking.redaction import redacted
from monitor.model.credentials import Credentials
from monitor.model.observation import Finding, ManifestStatus, Observation, Outcome, Verdict
from monitor.model.report import Report, Varying
from monitor.model.terms import Rule, Term
from monitor.secrets.masking import Mask
from monitor.secrets.secret import Secret

KEY = "20481234567"


def observation(echo, number):
    terms = (Term(Rule.WORDING, "description", (f"for {echo}, as application/json",)),)
    finding = Finding("tool", f"of-{echo}", Outcome.PASS, echo, terms=terms)
    report = Report.of({"user": number, "at": Varying(echo)})
    document = json.dumps({"example": number}, separators=(",", ":")).encode()
    return Observation(
        *("mcp", 0, Verdict.PASS, ManifestStatus.WHOLE, (finding,), report),
        version=echo,
        documents={"digest": zlib.compress(document)},
    )


def test_an_echo_is_masked_in_every_part_and_a_plain_setting_is_not():
    headers = {"X-Api-Key": KEY, "Accept": "application/json"}
    given = Credentials(tuple((name, Secret("literal", text)) for name, text in headers.items()))
    masked = redacted(observation(KEY, int(KEY)), Mask(given.secret_values()))
    assert masked == observation("[secret]", "[secret]")
