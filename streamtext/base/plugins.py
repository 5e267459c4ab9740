"""Callables that are passed in and saved by name: tokenizers, stemmers and drift detectors.

A snapshot never names code to import. A name resolves only to an installed entry point in the
group `streamtext.plugins`; any other callable has to be passed in again.
"""

from collections.abc import Callable
from typing import Any

from streamtext.errors import BadRecord, ConfigError, ReentrantCall

Plugin = str | Callable[..., Any]


def name_of(plugin: Plugin | None) -> str | None:
    """The name that stands for `plugin` in a snapshot."""
    if plugin is None or isinstance(plugin, str):
        return plugin
    return f"<{getattr(plugin, '__name__', type(plugin).__name__).strip('<>')}>"


def resolve(plugin: Plugin, role: str) -> Callable[..., Any]:
    """The callable itself; for "name:argument", what that entry point makes of the argument."""
    if not isinstance(plugin, str):
        return plugin
    if plugin.startswith("<"):
        raise ConfigError(
            f"this model was trained with the custom {role} {plugin}; "
            f"pass it again, as in load(path, {role}=...)"
        )
    from importlib.metadata import entry_points  # slow to import, and seldom needed

    name, _, argument = plugin.partition(":")
    installed = entry_points(group="streamtext.plugins")
    if name not in installed.names:
        raise ConfigError(
            f"no {role} named {name!r} is installed; plugins: {', '.join(sorted(installed.names))}"
        )
    made: Callable[..., Any] = installed[name].load()(argument)
    return made


def call(function: Callable[[str], Any], text: str, role: str) -> Any:
    """What a tokenizer or stemmer makes of `text`. If it fails, the record is a bad one."""
    try:
        return function(text)
    except (BadRecord, ReentrantCall):
        raise
    except Exception as error:
        # Only its kind: the message may quote the text.
        raise BadRecord(f"the {role} raised {type(error).__name__}", role) from error
