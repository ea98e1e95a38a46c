"""Trying every secret now, so that none fails for the first time during an incident."""

import importlib.util
import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial

from monitor import fixes
from monitor.config.credentials import signs_in
from monitor.config.problems import Problems, quoted
from monitor.config.queues import queue_of, require_worker_extra
from monitor.config.values import is_url
from monitor.errors import OperatorError
from monitor.model.config import Config, Settings
from monitor.model.site import Site
from monitor.model.webhook import Webhook
from monitor.secrets.secret import Secret, signing_key

#: Raises OperatorError, which never holds the value.
_Check = Callable[[str], None]
#: A key, its secret if it is set, and what its value must be like.
_Use = tuple[str, Secret | None, _Check]

_BROKER_SCHEMES = ("redis", "rediss", "valkey", "valkeys", "unix")


def check_secrets(config: Config) -> None:
    """Raises one OperatorError with a line for each secret that is unreadable or malformed."""
    _try_each(config, _uses(config))


def check_broker(config: Config) -> None:
    _try_each(config, [("[monitor]", ("broker", config.settings.broker, _broker_url))])


def check_worker_secrets(config: Config, queues: Collection[str]) -> None:
    """A worker needs only the broker's, and those for the requests to its own sites."""
    check_broker(config)
    sites = (site for site in config.sites.values() if queue_of(site) in queues)
    _try_each(config, ((_title(site), use) for site in sites for use in _of_requests(site)))


def _try_each(config: Config, uses: Iterable[tuple[str, _Use]]) -> None:
    problems = Problems()
    tried: set[tuple[Secret, _Check]] = set()  # many sites may share one
    for entry, (key, secret, check) in uses:
        if secret is None or (secret, check) in tried:
            continue
        tried.add((secret, check))
        try:
            check(secret.reveal())
        except OperatorError as error:
            problems.add(config.path, entry, key, error)
    problems.raise_any()


def _uses(config: Config) -> Iterator[tuple[str, _Use]]:
    for use in _of_settings(config.settings):
        yield "[monitor]", use
    for webhook in config.webhooks:
        for use in _of_webhook(webhook):
            yield f"[[webhook]] {quoted(webhook.name)}", use
    for site in config.sites.values():
        for use in _of_targets(site, programs=True):
            yield _title(site), use
        if config.settings.broker is None:
            for use in _of_requests(site):
                yield _title(site), use


def _title(site: Site) -> str:
    return f"site {quoted(site.name)}"


def _of_settings(settings: Settings) -> Iterator[_Use]:
    for number, canary in enumerate(settings.canaries, 1):
        yield f"canaries: item {number}", canary, _http_url
    yield from _of_network(settings)
    yield "heartbeat", settings.heartbeat, _http_url
    yield "token", settings.token, _header_value
    yield "broker", settings.broker, _broker_url


def _of_webhook(webhook: Webhook) -> Iterator[_Use]:
    yield "url", webhook.url, _apprise_url if webhook.format == "apprise" else _http_url
    for secret in webhook.secrets:
        yield "secret", secret, _signing_key
    yield from _of_network(webhook)
    yield "routing_key", webhook.routing_key, _header_value
    for name, secret in webhook.headers:
        yield f"headers: {name}", secret, _header_value


def _of_targets(site: Site, *, programs: bool) -> Iterator[_Use]:
    checks = {"header": _header_value, "variable": _variable_value}
    for target in site.targets.values():
        if target.runs_programs == programs:
            yield from ((key, secret, checks[form]) for key, secret, form in target.secrets())


def _of_network(owner: Settings | Webhook | Site) -> Iterator[_Use]:
    if owner.proxy:
        yield "proxy", owner.proxy, _proxy_url
    if owner.ca_file:
        yield "ca_file", Secret("literal", owner.ca_file), _certificates


def _of_requests(site: Site) -> Iterator[_Use]:
    yield from _of_network(site)
    yield from _of_targets(site, programs=False)
    if site.credentials and signs_in(site):
        yield from _of_credentials(site)


def _of_credentials(site: Site) -> Iterator[_Use]:
    for name, secret in site.headers:
        yield f"headers: {name}", secret, _header_value
    if site.oauth:
        if isinstance(site.oauth.client_id, Secret):
            yield "oauth: client_id", site.oauth.client_id, _header_value
        yield "oauth: client_secret", site.oauth.client_secret, _header_value
    if files := site.client_cert:
        yield "client_cert", Secret("literal", files.cert), _pairs_with(files.key)


def _http_url(value: str) -> None:
    if not is_url(value, ("http", "https")):
        raise OperatorError("is not a URL; write it in full, from https:// or http://, unquoted")


def _proxy_url(value: str) -> None:
    if not is_url(value if "://" in value else f"http://{value}", ("http", "https")):
        raise OperatorError(
            "is not an HTTP proxy's URL; write http://user:password@host:port, "
            "with any punctuation in the password percent-encoded"
        )


def _broker_url(value: str) -> None:
    if not is_url(value, _BROKER_SCHEMES):
        raise OperatorError("is not a broker's URL; use redis://, rediss://, valkey:// or unix://")
    require_worker_extra()


def _apprise_url(value: str) -> None:
    if importlib.util.find_spec("apprise") is None:
        raise OperatorError(f"this format needs Apprise; {fixes.install_extra('apprise')}")
    import apprise

    # It would log the URL that it cannot read.
    logging.getLogger("apprise").disabled = True
    if not apprise.Apprise().add(value):
        raise OperatorError('is not a URL that Apprise can read; write one like "ntfy://topic"')


def _signing_key(value: str) -> None:
    if not signing_key(value) or not value.startswith("whsec_"):
        raise OperatorError(
            'is not whsec_ and base64; make one with: echo "whsec_$(openssl rand -base64 32)"'
        )


def _header_value(value: str) -> None:
    if not value.replace("\t", " ").isprintable():
        raise OperatorError("holds a line break or an invisible character; retype it on one line")


def _variable_value(value: str) -> None:
    if "\x00" in value:
        raise OperatorError("holds a NUL character; remove it")


@cache  # one check for each key, so that a pair that many sites share is tried once
def _pairs_with(key: str | None) -> _Check:
    return partial(_client_certificate, key=key)


def _client_certificate(cert: str, key: str | None) -> None:
    import ssl  # slow to load, and few configs need it

    def refuse_to_prompt() -> str:
        raise OperatorError(f"{key or cert} is encrypted; save the key without a passphrase")

    files = f"{cert} and {key}" if key else cert
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(cert, key, refuse_to_prompt)
    except ssl.SSLError:
        fix = "give cert a certificate and key its own private key, both in PEM form"
        raise OperatorError(f"found no certificate with its key in {files}; {fix}") from None
    except OSError as error:
        fix = fixes.unreadable_file(cert, key)
        raise OperatorError(f"cannot read {files} ({error.strerror}); {fix}") from None


def _certificates(path: str) -> None:
    import ssl  # slow to load, and few configs need it

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cafile=path)
    except ssl.SSLError:
        raise OperatorError(f"{path} holds no certificate; give a file in PEM form") from None
    except OSError as error:
        fix = fixes.unreadable_file(path)
        raise OperatorError(f"{path} cannot be read ({error.strerror}); {fix}") from None
