"""The two reports, each as one HTML page that loads nothing and runs nothing."""

import re
from typing import TYPE_CHECKING, Any

from streamtext.analysis.words import written
from streamtext.errors import needs_extra
from streamtext.models.label_rule import text_of
from streamtext.version import VERSION

if TYPE_CHECKING:
    from jinja2 import Environment

# Escaping leaves these: controls, direction overrides, and halves of surrogate pairs.
_UNFIT = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def environment() -> "Environment":
    """The templates. Call it before a long run, to learn early that the extra is missing."""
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
        "fixed": lambda number, places=3: "–" if number is None else f"{number:,.{places}f}",
        "percent": lambda share, places=1: "–" if share is None else f"{share:.{places}%}",
        "label": _label,
        "written": written,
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


def _label(label: Any) -> str:
    if isinstance(label, list | tuple):
        return ", ".join(map(text_of, label)) or "no label"
    return "no label" if label is None else text_of(label)
