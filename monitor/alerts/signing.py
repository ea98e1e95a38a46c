"""The headers of Standard Webhooks."""

import base64
import hmac
from collections.abc import Sequence

from monitor.errors import OperatorError
from monitor.secrets.secret import signing_key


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
    if key := signing_key(secret):
        return key
    raise OperatorError(
        "the signing secret is not whsec_ and base64; make one with:"
        ' echo "whsec_$(openssl rand -base64 32)"'
    )
