"""The long fault run and the endurance run: `make soak`."""

import shutil
import sys
import tempfile
from pathlib import Path

import click

from tests.faults import endurance, judge
from tests.faults.kills import fault_run
from tests.faults.scripts import HUNG, STALE
from tests.faults.world import HEALTHY


@click.command()
@click.option("--seed", default=1, show_default=True, help="Fixes the script of the fault run.")
@click.option("--kills", default=200, show_default=True, type=click.IntRange(0), help="0 skips.")
@click.option(
    "--checks", default=100_000, show_default=True, type=click.IntRange(0), help="0 skips."
)
def soak(seed, kills, checks):
    """Kill the daemon many times and judge what it told. Then watch it for leaks."""
    complaints = []
    for run, size, *more in ((_kills, kills, seed), (_checks, checks)):
        if size:
            folder = Path(tempfile.mkdtemp(prefix="xenia-soak-"))
            click.echo(f"Working in {folder}, which stays if this fails.")
            found = run(folder, size, *more)
            complaints += found
            if not found:
                shutil.rmtree(folder)
    click.echo("\n".join(complaints) or "All held.")
    sys.exit(bool(complaints))


def _kills(folder, kills, seed):
    with click.progressbar(length=kills, label=f"{kills} kills, seed {seed}") as bar:
        record = fault_run(folder, seed, kills, lambda: bar.update(1))
    faults = [spell for spell in record.spells if spell.condition != HEALTHY]
    due = [spell for spell in faults if spell.must_be_told]
    taken = [request.headers["webhook-id"] for request in record.requests if request.accepted]
    for figure, what in (
        (sum(spell.served for spell in record.spells), "checks"),
        (len(faults), "faults"),
        (len(due), "of them must be told, among which:"),
        (sum(not spell.lasted for spell in due), "  MCP texts that came and went"),
        (sum(spell.condition == STALE for spell in due), "  refused sign-ins"),
        (sum(spell.condition == HUNG for spell in due), "  programs that hung"),
        (sum(spell.is_blip for spell in faults), "of them were blips, and must not be told"),
        (sum(spell.is_same_loss for spell in faults), "of them were new symptoms, and must not"),
        (sum(spell.flaps for spell in faults), "of them flapped"),
        (sum(spell.accepted for spell in faults), "of them were accepted"),
        (len(record.incidents), "incidents"),
        (len(set(taken)), "events delivered"),
        (len(taken) - len(set(taken)), "repeats of an event that had been taken"),
        (len(record.requests) - len(taken), "attempts that the receiver failed"),
    ):
        click.echo(f"{figure:>9,} {what}")
    return judge.complaints(record)


def _checks(folder, checks):
    with click.progressbar(length=checks, label=f"{checks:,} checks") as bar:
        samples = endurance.endure(folder, checks, lambda now: bar.update(now.checks - bar.pos))
    for tenth in range(10):
        at = endurance.typical(samples, tenth / 10, (tenth + 1) / 10)
        click.echo(f"{at.checks:>9,.0f} checks {at.megabytes:6.1f} MB {at.files:4.0f} open files")
    return list(endurance.leaks(samples))


if __name__ == "__main__":
    soak()
