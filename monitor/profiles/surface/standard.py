"""The names and limits that XENIA Surface 0.1 fixes."""

TITLE = "XENIA Surface"
PROFILE = "xenia-surface/0.1"
MANIFEST_PATH = "/.well-known/agent.json"

JSON = "application/json"
HTML = "text/html"
PROBLEM = "application/problem+json"

REQUEST_SECONDS = 5
RUN_SECONDS = 20
#: For a manifest or a problem.
DOCUMENT_BYTES = 65_536
REPRESENTATION_BYTES = 1_000_000

NOT_TESTED = (
    "identity control",
    "actor authorization",
    "consent",
    "privacy and retention",
    "continuity and portability",
    "economic behavior",
    "behavior outside the public GET routes listed in checks",
)
