"""streamtext inspect"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import click

from streamtext import snapshot
from streamtext.cli import model_options
from streamtext.cli.options import as_json, option
from streamtext.cli.terminal import inert
from streamtext.jobs import summary
from streamtext.models.recipe import Recipe
from streamtext.text.features import PRESETS

_LISTED_WORDS = 5
_LABEL_WIDTH = 30


@click.command("inspect")
@click.argument("path", metavar="MODEL", type=click.Path(dir_okay=False), envvar="STREAMTEXT_MODEL")
@option("--top", type=click.IntRange(0), default=10, help="Telling features for each label [10].")
@option("--digest", is_flag=True, help="Add a digest of the counts, to compare replicas by.")
@as_json
@model_options.encoder_recipe
def command(path: str, top: int, digest: bool, as_json: bool, encoder: Recipe) -> None:
    """Show what MODEL has learned, with its settings and how far it has read."""
    model = snapshot.load(path, recipe=encoder)
    found = summary.summarise(model, top)
    if digest:
        found["digest"] = summary.digest(model)
    if as_json:
        click.echo(json.dumps(found, indent=2))
    else:
        click.echo("\n".join(map(inert, _lines(found, model.additive))))


def _lines(found: dict[str, Any], additive: bool) -> Iterator[str]:
    rows = {
        "algorithm": found["algorithm"],
        "examples": f"{found['examples']:,}",
        "features": f"{found['features']:,} in {found['bytes'] / 1e6:,.1f} MB",
        "text": _features(found["feature_settings"]),
        "settings": _settings({k: v for k, v in found["settings"].items() if v is not None}),
        "counts": additive
        and ("exact" if found["exact"] else f"not exact: {', '.join(found['inexact'])}"),
        "digest": found.get("digest"),
    }
    for name, figures in (found["metrics"] or {}).items():
        rows[name] = figures["examples"] and (
            f"accuracy {figures['accuracy']:.1%}, macro F1 {figures['macro_f1']:.1%}, "
            f"calibration error {figures['calibration_error']:.1%} "
            f"(test-then-train, {figures['examples']:,} examples)"
        )
    yield from (f"{name:<10} {value}" for name, value in rows.items() if value)
    yield from _labels(found)
    if found["positions"]:
        yield from ("", "positions")
    for source, position in found["positions"].items():
        spans = [f"{start:,} to {end - 1:,}" for start, end in position["ranges"] if end > start]
        name = f" ({position['name']})" if position["name"] else ""
        yield f"  {source}{name}: {', '.join(spans) or 'nothing yet'}"


def _labels(found: dict[str, Any]) -> Iterator[str]:
    labels = found["labels"]
    if not labels:
        return
    yield from (
        "",
        "labels" + (", with their most telling features" * bool(found["telling_features"])),
    )
    width = min(_LABEL_WIDTH, max(map(len, labels)))
    digits = len(f"{max(labels.values()):,}")
    for label, count in sorted(labels.items(), key=lambda item: -item[1]):
        share = count / max(1, found["examples"])
        telling = ", ".join([each["feature"] for each in found["telling_features"].get(label, ())])
        yield f"  {label:<{width}}  {count:>{digits},}  {share:>6.1%}  {telling}".rstrip()


def _features(state: dict[str, Any]) -> str:
    """The nearest preset, and what differs from it."""
    changes = {
        name: {key: value for key, value in state.items() if value != preset.state()[key]}
        for name, preset in PRESETS.items()
    }
    nearest = min(changes, key=lambda name: len(changes[name]))
    return f"{nearest}, with {_settings(changes[nearest])}" if changes[nearest] else nearest


def _settings(settings: Mapping[str, Any]) -> str:
    return " ".join([f"{name}={_value(value)}" for name, value in settings.items()])


def _value(value: Any) -> str:
    if isinstance(value, list) and len(value) > _LISTED_WORDS:
        return f"({len(value):,} words)"
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
