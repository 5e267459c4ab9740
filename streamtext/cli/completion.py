"""streamtext completion"""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
def command(shell: str) -> None:
    """Print a script that makes the shell complete commands, options and their values."""
    main = click.get_current_context().find_root().command
    click.echo(_SHELLS[shell](main, {}, "streamtext", "_STREAMTEXT_COMPLETE").source())
