"""streamtext erase"""

import click

from streamtext.cli.options import model_path, option
from streamtext.cli.terminal import counted
from streamtext.service.erasure import erase


@click.command("erase")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@model_path()
@option(
    "--dead-letter-file",
    type=click.Path(dir_okay=False),
    help="As given to serve [MODEL.dead-letters.jsonl].",
)
def command(ids: tuple[str, ...], path: str, dead_letter_file: str | None) -> None:
    """Remove each ID's text from a stopped service's model and from the files beside it.

    The earlier snapshots are deleted, so there is none to go back to afterwards.
    """
    erased = erase(path, ids, dead_letter_file)
    click.echo(
        f"Erased {counted(erased.examples, 'example')}, "
        f"{counted(erased.posts, 'remembered post')} and "
        f"{counted(erased.dead_letters, 'dead letter')}, and deleted "
        f"{counted(erased.earlier_snapshots, 'earlier snapshot')}. "
        "Topics, backups and other replicas keep their copies."
    )
    if erased.examples < len(set(ids)):
        click.echo(
            "warning: not every id has an example here. One that was learned without --by-id, or "
            "is older than the ids that the model keeps, stays in it: unlearn that by its text",
            err=True,
        )
