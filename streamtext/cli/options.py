"""What every command's options are made with."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


_TITLES = {
    "choices": "Method",
    "cluster": "Kafka connection",
    "layout": "Records",
    "recipe": "Model",
    "remember": "Labels that come late",
    "web": "HTTP",
}
"""The titles in --help of the bundles whose own names would not do."""


class Option(click.Option):
    """An option that --help lists in a group."""

    title: str | None = None
    """That of its group in --help. Without one it is among the command's own options."""


def variable_of(name: str) -> str:
    """The environment variable that sets the option of this name."""
    return f"STREAMTEXT_{name.lstrip('-').replace('-', '_').upper()}"


def option(flag: str, *names: str, **attributes: Any) -> Decorator:
    """A click option that the environment and --config also set."""
    variable = variable_of(flag.split("/")[0])
    return click.option(flag, *names, cls=Option, envvar=variable, **attributes)


def titled(title: str, *options: Decorator) -> Decorator:
    """Add `options` to a command, in a group of --help. One that is in a group stays there."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        earlier = len(_parameters(function))
        for add in reversed(options):
            function = add(function)
        for parameter in _parameters(function)[earlier:]:
            if isinstance(parameter, Option):
                parameter.title = parameter.title or title
        return function

    return decorate


def _parameters(function: Callable[..., Any]) -> list[click.Parameter]:
    return getattr(function, "__click_params__", [])


def bundle(name: str, make: Callable[..., Any], options: Iterable[Decorator]) -> Decorator:
    """Add `options` to a command, which gets the one argument `name`: `make` of their values.

    They are one group in --help.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def command(*arguments: Any, **values: Any) -> Any:
            own = {key: values.pop(key) for key in keys}
            return function(*arguments, **values, **{name: make(**own)})

        earlier = _parameters(function)
        command.__click_params__ = list(earlier)  # type: ignore[attr-defined]
        titled(_TITLES.get(name, name.replace("_", " ").capitalize()), *options)(command)
        keys = [str(parameter.name) for parameter in _parameters(command)[len(earlier) :]]
        return command

    return decorate


def model_path(help: str = "The model's snapshot file.", *, required: bool = True) -> Decorator:
    """--model, passed as `path`."""
    return option("--model", "path", required=required, type=click.Path(dir_okay=False), help=help)


min_confidence = option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=0.0,
    help="Mark answers under this probability as unsure.",
)
top = option(
    "--top", type=click.IntRange(1), metavar="N", help="Give only the N likeliest labels, in order."
)
as_json = option("--json", "as_json", is_flag=True, help="Print JSON.")
