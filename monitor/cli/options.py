"""Options that several commands share."""

import os
from functools import partial
from pathlib import Path

import click

DEFAULT_CONFIG = "sites.toml"


def _remember(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is not None:
        context.meta["config"] = path


config_option = click.option(
    "--config",
    "-c",
    type=click.Path(path_type=Path),
    metavar="FILE",
    expose_value=False,
    callback=_remember,
    help=f"The config. Default: $XENIA_MONITOR_CONFIG, or ./{DEFAULT_CONFIG}.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
limit_option = partial(
    click.option,
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    show_default=True,
    help="How many to list; 0 is all.",
)
full_option = click.option(
    "--full",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, given: context.meta.update(full=given),
    help="Show every change, however long the report.",
)


def wants_full() -> bool:
    return bool(click.get_current_context().meta.get("full"))


def config_path() -> Path:
    """The config that the running command was given, before or after its name."""
    return named_config() or Path(os.environ.get("XENIA_MONITOR_CONFIG") or DEFAULT_CONFIG)


def named_config() -> Path | None:
    """The value of `--config`, if there is one."""
    given: Path | None = click.get_current_context().meta.get("config")
    return given
