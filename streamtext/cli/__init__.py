"""The command line. Each command is the function `command` in the module of its name."""

import logging
import os
import shlex
import sys
import warnings
from importlib import import_module
from typing import Any

import click
from click.shell_completion import CompletionItem

from streamtext.cli import config
from streamtext.cli.help_page import Command
from streamtext.errors import ConfigError, StreamtextError
from streamtext.version import VERSION, compiled

# Listed with their summaries, so that --help imports none of them.
COMMANDS = {
    "demo": "Learn and answer live, with no broker.",
    "learn": "Train a model from files or a topic, or continue training it.",
    "predict": "Answer for each record of a file or pipe.",
    "evaluate": "Measure how well models do on a labelled file.",
    "inspect": "Show what a model has learned.",
    "unlearn": "Take back a file's examples, or change their labels.",
    "drop-label": "Remove a label and its examples from a model.",
    "rename-label": "Give a label another name, or merge it into another.",
    "erase": "Remove an id's text from a model and the files beside it.",
    "merge": "Add count models together.",
    "distill": "Teach what a model with an encoder knows to one without.",
    "export": "Copy a model without the examples that it keeps.",
    "publish": "Feed a Kafka topic from a file.",
    "serve": "Run the service, on Kafka, HTTP or both.",
    "skip": "Mark a range of a topic's offsets as not to be learned.",
    "analyze": "Report what is in a corpus.",
    "similar": "Find the texts of a file that are nearest to a query.",
    "import-goml": "Convert a model that goml saved.",
    "completion": "Print a script that makes your shell complete commands.",
}


class _Commands(click.Group):
    """Imports a command only when it is used, and turns our errors into exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        found: click.Command = import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return Command(cmd_name, found, [config.file_option()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        commands = [
            CompletionItem(name, help=summary)
            for name, summary in COMMANDS.items()
            if name.startswith(incomplete)
        ]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["typed"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(141)  # as if by SIGPIPE, which is how `| head` ends other commands
        except (StreamtextError, OSError) as error:
            failure = click.ClickException(_explained(error, ctx.meta["typed"]))
            failure.exit_code = 2 if isinstance(error, ConfigError) else 1  # type: ignore[misc]
            raise failure from error


def _explained(error: Exception, typed: list[str]) -> str:
    """Where other options would read a file, the message ends with the whole command."""
    from streamtext.records.files.problems import FieldsNotFound

    if not (isinstance(error, FieldsNotFound) and error.options):
        return str(error)
    kept, words = [], iter(typed)
    for word in words:
        if word.partition("=")[0] not in error.options:
            kept.append(word)
        elif error.options.get(word) is not None:
            next(words, None)
    end = kept.index("--") if "--" in kept else len(kept)
    command = shlex.join(["streamtext", *kept[:end], *error.words(), *kept[end:]])
    return f"{error.cause}.\nThese look like the right fields; check them, and run:\n  {command}"


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(
    VERSION, message=f"streamtext %(version)s ({'compiled' if compiled() else 'interpreted'})"
)
@click.option("--config", "config_file", metavar="FILE", help="As after a command's name.")
@click.pass_context
def main(context: click.Context, config_file: str | None) -> None:
    """Streaming online learning for text.

    Every option can also be set in the environment (--text-field is STREAMTEXT_TEXT_FIELD) or in
    a TOML file given with --config.
    """
    if config_file is not None:
        context.default_map = {str(context.invoked_subcommand): {"config": config_file}}
    logging.basicConfig(format="%(message)s")
    logging.getLogger("streamtext").setLevel(logging.INFO)
    logging.captureWarnings(True)
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}"
    if not compiled():
        logging.warning(
            "streamtext is running interpreted, which is slow; install a C compiler and reinstall"
        )
