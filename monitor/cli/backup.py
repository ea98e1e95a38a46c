"""`backup`: copy the database."""

from pathlib import Path

import click

from monitor.cli.options import config_option
from monitor.cli.session import reading
from monitor.cli.terminal import say
from monitor.errors import OperatorError
from monitor.store.backup import copy, obstacle_to


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@config_option
def backup(file: Path, force: bool) -> None:
    """Write a consistent copy of the database to FILE, also while the daemon runs."""
    with reading() as (config, db):
        source = config.settings.database
        if not source.exists():
            raise OperatorError(f"there is no database at {source} yet; run the daemon first")
        try:
            if obstacle := obstacle_to(source, file):
                raise OperatorError(f"{file} {obstacle}; name another file")
            if file.exists() and not force:
                raise OperatorError(
                    f"{file} exists; name another file, or pass --force to replace it"
                )
            copy(db, source, file)
        except OSError as error:
            raise OperatorError(
                f"{file} cannot be written ({error.strerror}); check its folder"
            ) from error
    say(f"Copied {source} to {file} ({file.stat().st_size:,} bytes).")
