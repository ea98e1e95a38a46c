"""`test-webhook`, `deliveries` and `redeliver`."""

import asyncio
import time

import click
from sqlite_utils import Database

from monitor.alerts import events, redelivery
from monitor.cli import session
from monitor.cli.exits import Exit
from monitor.cli.options import config_option, config_path, json_option, limit_option
from monitor.cli.terminal import Cell, Styled, bold, print_json, say, table, toned
from monitor.config.load import load_config
from monitor.config.problems import nearest, quoted
from monitor.errors import OperatorError
from monitor.model.config import Config
from monitor.model.webhook import Delivery, Progress, Webhook
from monitor.product import NAME
from monitor.render.documents import delivery_json
from monitor.store import outbox
from monitor.store.database import transaction
from monitor.text.strings import counted
from monitor.text.times import to_second


@click.command("test-webhook")
@click.argument("name")
@config_option
@json_option
def test_webhook(name: str, as_json: bool) -> int:
    """Send one test message to a webhook now, whatever its match and rate.

    Nothing is stored or retried. Exits 1 if the receiver did not take it.
    """
    from monitor.alerts.deliver import send
    from monitor.net import Network

    config, now = load_config(config_path()), time.time()
    webhook = _find_webhook(config, name)
    network, event = Network(config.settings.contact), events.test(webhook.name, now)
    failure = asyncio.run(send(network, webhook, outbox.new_message_id(), event, now)).failure
    if as_json:
        print_json({"webhook": webhook.name, "delivered": not failure, "reason": failure or None})
    elif failure:
        say(bold(webhook.name), ": ", Styled("failed", "red"), f": {failure}")
    else:
        say(bold(webhook.name), ": ", toned("delivered"), " a test message")
        if webhook.format == "pagerduty":
            say("It opened an alert of severity info; resolve it in PagerDuty.")
    return Exit.FAILING if failure else Exit.OK


@click.command()
@click.option("--webhook", metavar="NAME", help="Only this webhook's.")
@click.option(
    "--state", type=click.Choice([each.value for each in Progress]), help="Only in this state."
)
@limit_option(default=100)
@config_option
@json_option
def deliveries(webhook: str | None, state: str | None, limit: int, as_json: bool) -> None:
    """List deliveries, newest first, with each failure's reason."""
    with session.reading() as (config, db):
        if webhook is not None and not outbox.recent(db, 1, webhook):
            _find_webhook(config, webhook)
        found = outbox.recent(db, limit, webhook, state)
        if as_json:
            print_json([delivery_json(delivery) for delivery in found])
        elif found:
            _show(found)
            session.mention_waiting_deliveries(config, db)
        else:
            say("No deliveries.")


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "given_up", is_flag=True, help="All that were given up.")
@config_option
@json_option
def redeliver(ids: tuple[str, ...], given_up: bool, as_json: bool) -> None:
    """Send deliveries again, with the same webhook-id and body.

    ID is a number from `deliveries`, or a webhook-id. An opening that was given up goes before
    its resolution, and a resolution follows its opening, so the receiver ends up right.
    """
    if bool(ids) == given_up:
        raise click.UsageError("Give the ids of deliveries, or --all.")
    with session.writing() as (config, db):
        with transaction(db):
            chosen = [_find_delivery(config, db, text) for text in ids] or _given_up(config, db)
            queued = redelivery.redeliver(db, chosen, time.time())
        if as_json:
            print_json([delivery_json(delivery) for delivery in queued])
            return
        say(f"Queued {counted(len(queued), 'delivery', 'deliveries')} again.")
        if queued:
            _show(queued)
        session.mention_waiting_deliveries(config, db)


def _find_webhook(config: Config, name: str) -> Webhook:
    webhooks = {webhook.name: webhook for webhook in config.webhooks}
    if name in webhooks:
        return webhooks[name]
    if near := nearest(name, webhooks):
        fix = f"did you mean {quoted(near)}?"
    else:
        fix = f"use one of: {', '.join(webhooks)}" if webhooks else "add a [[webhook]]"
    # A URL given in place of a name is a secret.
    given = "at a URL" if "://" in name else quoted(name)
    raise OperatorError(f"{config.path} has no webhook {given}; {fix}")


def _find_delivery(config: Config, db: Database, text: str) -> Delivery:
    found = None
    if text.isascii():
        numeric = text.isdigit() and len(text) < 19
        found = outbox.get(db, int(text)) if numeric else outbox.find(db, text)
    if found is None:
        raise OperatorError(f"there is no delivery {quoted(text)}; see `{NAME} deliveries`")
    if all(webhook.name != found.webhook for webhook in config.webhooks):
        raise OperatorError(
            f"delivery {found.id} is for the webhook {quoted(found.webhook)},"
            f" which is no longer in {config.path}; add it again"
        )
    return found


def _given_up(config: Config, db: Database) -> list[Delivery]:
    return [
        delivery
        for webhook in config.webhooks
        for delivery in outbox.recent(db, 0, webhook.name, Progress.GIVEN_UP)
        if delivery.digest_id is None
    ]


def _show(found: list[Delivery]) -> None:
    header = ["id", "queued", "webhook", "event", "incident", "site", "state", "attempts", "reason"]
    table(header, map(_row, found))


def _row(delivery: Delivery) -> list[Cell]:
    fields = delivery_json(delivery)
    notes = (delivery.digest_id and f"in digest {delivery.digest_id}", delivery.reason)
    return [
        str(delivery.id),
        to_second(delivery.queued_at),
        delivery.webhook,
        delivery.event.type,
        str(fields["incident"] or "-"),
        fields["site"] or "-",
        toned(delivery.state),
        str(delivery.attempts),
        "; ".join(note for note in notes if note),
    ]
