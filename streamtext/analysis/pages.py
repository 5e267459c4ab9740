"""The two reports, each as one HTML page that loads nothing and runs nothing."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamtext.analysis.words import written
from streamtext.errors import ConfigError, needs_extra
from streamtext.models.core.label_rule import text_of
from streamtext.version import VERSION

if TYPE_CHECKING:
    from jinja2 import Environment

# Escaping leaves these: controls, direction overrides, and halves of surrogate pairs.
_UNFIT = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def check(path: str, inputs: Iterable[str | None]) -> None:
    """Raise now, before a long run, whatever would stop a page being written to `path`."""
    environment()
    page = Path(path)
    if not os.access(page if page.exists() else page.parent, os.W_OK):
        raise ConfigError(f"cannot write {path}: its folder does not exist, or is read-only")
    for name in filter(None, inputs):
        if page.exists() and os.path.exists(name) and page.samefile(name):
            raise ConfigError(f"the report would overwrite {path}, which is an input")


def environment() -> "Environment":
    with needs_extra("analysis"):
        import jinja2

        from streamtext.analysis import plots
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("streamtext.analysis"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"plots": plots, "version": VERSION}
    templates.filters |= {
        "whole": lambda number: f"{number:,.0f}",
        "fixed": _fixed,
        "percent": _percent,
        "label": _label,
        "written": written,
        "taken_for": _taken_for,
    }
    return templates


def corpus_page(report: dict[str, Any], title: str) -> str:
    """The page for what `Survey.run` gives."""
    return _render("corpus.html", title=title, report=report)


def evaluation_page(reports: list[dict[str, Any]], title: str) -> str:
    """The page for the reports of one evaluation, one for each algorithm."""
    return _render("evaluation.html", title=title, reports=reports)


def _render(template: str, **values: Any) -> str:
    return _UNFIT.sub("\ufffd", environment().get_template(template).render(values))


def _fixed(number: float | None, places: int = 3) -> str:
    return "–" if number is None else f"{number:,.{places}f}"


def _percent(share: float | None, places: int = 1) -> str:
    return "–" if share is None else f"{share:.{places}%}"


def _label(label: Any) -> str:
    if isinstance(label, list | tuple):
        return ", ".join(map(text_of, label)) or "no label"
    return "no label" if label is None else text_of(label)


def _taken_for(confusion: dict[str, Any]) -> dict[str, tuple[int, Any]]:
    """For each label, how often it got its commonest wrong answer, and that answer."""
    labels = confusion["labels"]
    found = {}
    for truth, row in enumerate(confusion["matrix"]):
        wrong = [*row[:truth], 0, *row[truth + 1 :]]
        found[_label(labels[truth])] = max(wrong), labels[wrong.index(max(wrong))]
    return found
