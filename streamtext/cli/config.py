"""--config: options from a TOML file, under their own names.

A key at the top is for every command that has the option, and a table such as [serve] is for one
command. The command line and the environment both win over the file.
"""

from pathlib import Path
from typing import Any, cast

import click

from streamtext.cli.options import variable_of
from streamtext.errors import ConfigError


def file_option() -> click.Option:
    return click.Option(
        ["--config"],
        type=click.Path(exists=True, dir_okay=False),
        envvar=variable_of("config"),
        is_eager=True,
        expose_value=False,
        callback=_set_defaults,
        help="Take options from this TOML file, under their own names.",
    )


def _set_defaults(context: click.Context, _: object, path: str | None) -> None:
    if path is None or context.resilient_parsing:
        return
    root = context.find_root()
    group = cast(click.Group, root.command)
    names = group.list_commands(root)
    shared = _read(path)
    tables = {name: shared.pop(name) for name in names if isinstance(shared.get(name), dict)}
    mine = _settable(context.command)
    if foreign := [key for key in shared if variable_of(key) not in mine]:
        # Only now are the other commands imported, to tell their options from misspelt ones.
        commands = filter(None, (group.get_command(root, name) for name in names))
        known = {variable for command in commands for variable in _settable(command)}
        for key in foreign:
            _require_known(key, known, f"{path}: {key} is no option that a file can set")
            del shared[key]
    own = tables.get(str(context.info_name), {})
    defaults = {}
    for key, value in [*shared.items(), *own.items()]:
        _require_known(key, set(mine), f"{path}: {key} is no option of {context.info_name}")
        parameter, negated = mine[variable_of(key)]
        given = _as_typed(parameter, value, f"{path}: {key}")
        defaults[str(parameter.name)] = not given if negated else given
    context.default_map = defaults


def _read(path: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(Path(path).read_text("utf-8-sig"))
    except ValueError as error:
        raise ConfigError(f"{path} is not TOML in UTF-8: {error}") from None


def _settable(command: click.Command) -> dict[str, tuple[click.Parameter, bool]]:
    """What the environment can set, by variable, and whether that name is the --no- form."""
    found = {}
    for parameter in command.params:
        if isinstance(parameter.envvar, str) and parameter.expose_value:
            found[parameter.envvar] = parameter, False
            found |= {variable_of(flag): (parameter, True) for flag in parameter.secondary_opts}
    return found


def _require_known(key: str, variables: set[str], problem: str) -> None:
    if variable_of(key) not in variables:
        import difflib

        keys = [name.removeprefix("STREAMTEXT_").lower().replace("_", "-") for name in variables]
        hint = "".join(
            f"; did you mean {near}?" for near in difflib.get_close_matches(key, keys, 1)
        )
        raise ConfigError(problem + hint)


def _as_typed(parameter: click.Parameter, value: Any, place: str) -> Any:
    """The value as it would be typed, so that it gets the command line's checks."""
    if getattr(parameter, "is_flag", False) != isinstance(value, bool):
        expected = "a value, not" if isinstance(value, bool) else "either"
        raise ConfigError(f"{place} takes {expected} true or false")
    if isinstance(value, bool):
        return value
    if isinstance(value, dict):
        value = [f"{name}={each}" for name, each in value.items()]
    if not isinstance(value, list):
        return [str(value)] if parameter.multiple else str(value)
    items = list(map(str, value))
    if parameter.multiple:
        return items
    if any("," in item for item in items):
        raise ConfigError(f"{place}: an item of this option cannot hold a comma")
    return ",".join(items)
