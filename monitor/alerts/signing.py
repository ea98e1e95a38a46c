"""The headers of Standard Webhooks."""

import base64
import hmac
from collections.abc import Sequence

from monitor.errors import OperatorError


def headers(message_id: str, body: bytes, secrets: Sequence[str], now: float) -> dict[str, str]:
    """With several secrets, a receiver that knows any one of them can verify the message."""
    timestamp = str(int(now))
    fields = {"webhook-id": message_id, "webhook-timestamp": timestamp}
    signed = f"{message_id}.{timestamp}.".encode() + body
    digests = [hmac.digest(_key(secret), signed, "sha256") for secret in secrets]
    if digests:
        fields["webhook-signature"] = " ".join(
            f"v1,{base64.b64encode(d).decode()}" for d in digests
        )
    return fields


def _key(secret: str) -> bytes:
    text = secret.removeprefix("whsec_").rstrip("=")
    try:
        if key := base64.b64decode(text + "=" * (-len(text) % 4), validate=True):
            return key
    except ValueError:
        pass
    raise OperatorError(
        "the signing secret is not whsec_ and base64; make one with:"
        ' echo "whsec_$(openssl rand -base64 32)"'
    )
