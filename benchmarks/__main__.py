"""`python -m benchmarks [NAME]...`"""

import os
import signal
import tempfile
from pathlib import Path

import click

from benchmarks import (
    blackbox,
    catch_up,
    checks,
    fleet,
    growth,
    http_client,
    neighbours,
    openapi,
    openapi_watch,
    pages,
    programs,
    scaling,
    startup,
    status,
)
from benchmarks.bench import Bench
from benchmarks.sites import serve


def _pages(bench: Bench) -> None:
    """Each page's time, over a million observations."""
    sizes = {"sites": max(20, bench.count(10_000)), "observations": bench.count(1_000_000)}
    click.get_current_context().invoke(pages.main, **sizes)


QUICK = {
    "httpx": http_client.run,
    "growth": growth.run,
    "startup": startup.run,
    "neighbours": neighbours.run,
    "hanging": programs.beside_hanging,
    "slow-start": programs.slow_to_start,
}
LONG = {
    "blackbox": blackbox.run,
    "checks": checks.run,
    "sites": scaling.with_sites,
    "history": scaling.with_history,
    "pages": _pages,
    "fleet": fleet.over_http,
    "fleet-https": fleet.over_https,
    "fleet-all": fleet.all_profiles,
    "fleet-offered": fleet.all_offered,
    "catch-up": catch_up.run,
    "status": status.run,
    "openapi": openapi.run,
    "openapi-watch": openapi_watch.run,
}
BENCHMARKS = QUICK | LONG


def _listing(title: str, benchmarks: dict) -> str:
    lines = (f"  {name:<14} {run.__doc__}" for name, run in benchmarks.items())
    return "\n".join(["\b", title, *lines])


@click.command(epilog=f"{_listing('Quick:', QUICK)}\n\n{_listing('Long:', LONG)}")
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)), metavar="[NAME]...")
@click.option(
    "--scale",
    type=click.FloatRange(0, min_open=True),
    default=1.0,
    help="Multiply every count and duration. Targets are judged only at 1.",
)
@click.option(
    "--beside",
    type=click.Path(exists=True, dir_okay=False),
    help="The xenia-monitor of another build, which `checks` measures too.",
)
def main(names: tuple[str, ...], scale: float, beside: str | None) -> None:
    """Run the named benchmarks, or the quick ones. Needs Linux and nginx."""
    # So that the servers are stopped and the files removed, as after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="xenia-bench-") as temporary:
        for name in dict.fromkeys(names or QUICK):
            run, folder = BENCHMARKS[name], Path(temporary, name)
            folder.mkdir()
            click.echo(f"{name}: {run.__doc__} (load average {os.getloadavg()[0]:.1f})")
            with serve(folder / "nginx") as sites:
                run(Bench(folder, sites, scale, beside))


if __name__ == "__main__":
    main()
