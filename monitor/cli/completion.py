"""`completion`: the script that lets a shell complete commands and options."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from monitor.cli.options import config_option
from monitor.product import NAME

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}
#: Click derives this from the program's name, and answers the script when it is set.
_VARIABLE = f"_{NAME}_COMPLETE".replace("-", "_").upper()


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@config_option
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the completion script for a shell. Load it in the shell's start-up file:

    \b
      bash  eval "$(xenia-monitor completion bash)"
      zsh   eval "$(xenia-monitor completion zsh)"
      fish  xenia-monitor completion fish | source
    """
    print(_SHELLS[shell](context.find_root().command, {}, NAME, _VARIABLE).source())
