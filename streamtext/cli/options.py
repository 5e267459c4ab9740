"""What every command's options are made with."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def option(flag: str, *names: str, **attributes: Any) -> Decorator:
    """A click option that STREAMTEXT_<FLAG> in the environment also sets."""
    variable = f"STREAMTEXT_{flag.split('/')[0].lstrip('-').replace('-', '_').upper()}"
    return click.option(flag, *names, envvar=variable, **attributes)


def bundle(name: str, make: Callable[..., Any], options: Iterable[Decorator]) -> Decorator:
    """Add `options` to a command, which gets the one argument `name`: `make` of their values."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def command(*arguments: Any, **values: Any) -> Any:
            own = {key: values.pop(key) for key in keys}
            return function(*arguments, **values, **{name: make(**own)})

        earlier = list(getattr(function, "__click_params__", []))
        command.__click_params__ = list(earlier)  # type: ignore[attr-defined]
        for add in reversed(list(options)):
            add(command)
        keys = [parameter.name for parameter in command.__click_params__[len(earlier) :]]  # type: ignore[attr-defined]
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
as_json = option("--json", "as_json", is_flag=True, help="Print JSON.")
