"""The reports' plots, as inline SVG whose text stays text for the browser's fonts to draw."""

import io
import math
import re
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Concatenate

import matplotlib
import numpy
from markupsafe import Markup
from matplotlib import rcsetup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import EngFormatter, MaxNLocator
from scipy.cluster import hierarchy

from streamtext.analysis.words import is_unspaced

COLOURS = ("#2563a8", "#d9730d", "#1c8a6b", "#b8336a", "#7252b8", "#8a6d1a", "#0e8fa8", "#555e6b")
_GREY = "#aab2bd"
_INK = "#4a5361"
_GRID, _PAPER = "#e9ecf0", "#ffffff"
_THEMED = {_GREY: "grey", _INK: "soft", _GRID: "line", _PAPER: "card"} | {
    colour: f"series-{number}" for number, colour in enumerate(COLOURS)
}
"""The page's name for each colour, which has another value in the dark theme."""
_MOST_NODES = 44
_STRETCHES = 20
_LONGEST_NAME = 16
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "streamtext",
    "text.parse_math": False,  # users' dollar signs are not formulas
    "font.size": 10,
    "text.color": _INK,
    "axes.labelcolor": _INK,
    "axes.edgecolor": _GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
    "grid.color": _GRID,
    "xtick.color": _INK,
    "ytick.color": _INK,
    "legend.edgecolor": "none",
    "legend.framealpha": 0.9,
}

Points = Sequence[Sequence[float]]
Rows = Sequence[dict[str, Any]]


def _plot(draw: Callable[Concatenate[Axes, ...], None]) -> Callable[..., Markup]:
    """Turn a function that draws on axes into one that returns the picture."""

    @wraps(draw)
    def picture(*arguments: Any) -> Markup:
        with matplotlib.rc_context(), warnings.catch_warnings():
            matplotlib.rcdefaults()  # a user's own settings could turn TeX on
            matplotlib.rcParams.update(_STYLE)
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            figure = Figure(figsize=(5.2, 3.4))
            draw(figure.add_axes((0.15, 0.15, 0.82, 0.82)), *arguments)
            file = io.StringIO()
            blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            figure.savefig(file, format="svg", metadata=blank, transparent=True)
        svg = file.getvalue()[file.getvalue().index("<svg") :]
        return Markup(re.sub(r"<[^>]*#[^>]*>", _themed, svg))

    return picture


def _themed(tag: re.Match[str]) -> str:
    return re.sub(
        r"(?<=: )#[0-9a-f]{6}",
        lambda found: f"var(--{_THEMED[found[0]]})" if found[0] in _THEMED else found[0],
        tag[0],
    )


def short(name: object, most: int = _LONGEST_NAME) -> str:
    text = str(name)
    most = most // 2 + 1 if any(map(is_unspaced, text)) else most
    return text if len(text) <= most else f"{text[: most - 1]}…"


@_plot
def rank_frequency(axes: Axes, points: Points) -> None:
    ranks, counts = numpy.array(points, float).T
    axes.loglog(ranks, counts, linewidth=2, marker="o" if len(ranks) < 3 else "", label="Words")
    middle = len(ranks) // 2
    axes.loglog(
        ranks, counts[middle] * ranks[middle] / ranks, "--", color=_GREY, label="Zipf's law"
    )
    axes.set(xlabel="Rank", ylabel="Count", ylim=(0.7, 2 * counts[0]))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(_count)
    axes.minorticks_off()
    axes.legend()


@_plot
def word_lengths(axes: Axes, lengths: dict[int, int]) -> None:
    longest = 20
    shares = numpy.bincount(numpy.minimum(list(lengths), longest), list(lengths.values()))[1:]
    axes.bar(range(1, len(shares) + 1), shares / shares.sum())
    across = f"Characters (the last bar is {longest} or more)"
    axes.set(xlabel=across if max(lengths) > longest else "Characters", ylabel="Share of words")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5], min_n_ticks=1))
    _in_percent(axes.yaxis)
    axes.grid(axis="x", visible=False)


@_plot
def graph(axes: Axes, links: Rows) -> None:
    """Words on a circle, where no two names overlap, and those that are linked sit together."""
    places: dict[str, int] = {}
    edges = []
    for link in links:
        if len(places.keys() | {link["first"], link["second"]}) <= _MOST_NODES:
            ends = [places.setdefault(link[end], len(places)) for end in ("first", "second")]
            edges.append((*ends, link["count"]))
    ties = numpy.eye(len(places))
    for a, b, count in edges:
        ties[a, b] = ties[b, a] = math.sqrt(count / max(edge[2] for edge in edges))
    tree = hierarchy.linkage(ties @ ties, "average", "cosine", optimal_ordering=True)
    groups = hierarchy.fcluster(tree, 0.8, "distance")
    angles = numpy.argsort(hierarchy.leaves_list(tree)) * 2 * math.pi / len(places)
    spots = numpy.column_stack([numpy.cos(angles), numpy.sin(angles)])
    colours = [COLOURS[group % len(COLOURS)] for group in groups]
    for a, b, _ in edges:
        # The further apart two words are, the nearer to the centre their link bends.
        bend = (spots[a] + spots[b]) * 0.3
        curve = Path([spots[a], bend, spots[b]], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
        colour = colours[a] if groups[a] == groups[b] else _GREY
        width = 0.3 + 5 * ties[a, b] ** 2
        axes.add_patch(PathPatch(curve, fill=False, color=colour, linewidth=width, alpha=0.65))
    axes.scatter(spots[:, 0], spots[:, 1], 30, colours, zorder=3)
    for name, place in places.items():
        left = spots[place, 0] < 0
        upright = len(name) == 1 and not name.isascii()
        x, y = spots[place] * (1.12 if upright else 1.06)
        axes.text(
            x,
            y,
            short(name, 13),
            rotation=0 if upright else math.degrees(angles[place]) + 180 * left,
            rotation_mode="anchor",
            horizontalalignment="center" if upright else "right" if left else "left",
            verticalalignment="center",
            fontsize=12 if upright else 10,
        )
    reach = 1.25 if max(map(len, places)) == 1 else 1.6
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), position=(0, 0, 1, 1))
    axes.set_axis_off()
    axes.figure.figure.set_size_inches(5.6, 5.6)


@_plot
def learning_curve(axes: Axes, curve: Rows) -> None:
    examples, accuracy = (
        numpy.array([p[name] for p in curve]) for name in ("examples", "accuracy")
    )
    # A few long stretches show the trend, where the curve's own short ones show noise.
    ends = numpy.unique(numpy.linspace(0, len(curve) - 1, _STRETCHES + 1)[1:].astype(int))
    edges = numpy.append(0, examples[ends])
    recent = numpy.diff(examples[ends] * accuracy[ends], prepend=0) / numpy.diff(edges)
    axes.stairs(recent, edges, baseline=None, color=COLOURS[1], label="In each stretch")
    axes.plot(examples, accuracy, linewidth=2, marker="o" if len(curve) < 3 else "", label="So far")
    axes.set(xlabel="Examples", ylabel="Accuracy")
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5], min_n_ticks=1))
    axes.xaxis.set_major_formatter(_count)
    _in_percent(axes.yaxis)
    axes.legend(loc="lower right")


@_plot
def roc(axes: Axes, labels: Rows) -> None:
    """A curve for each label. Of many, only those with the least area get a colour and a name."""
    ranked = sorted(labels, key=lambda label: label["auc"])
    named = ranked if len(ranked) <= 6 else ranked[:4]
    for label in ranked[len(named) :][:100]:
        axes.plot(*zip(*label["roc"], strict=True), color=_GREY, linewidth=0.6, alpha=0.6)
    lines = [axes.plot(*zip(*label["roc"], strict=True), linewidth=1.8)[0] for label in named]
    names = [f"{label['auc']:.3f} {short(label['label'], 30)}" for label in named]
    _square(axes, "False positive rate", "True positive rate")
    axes.legend(lines, names, loc="lower right", fontsize=9)


@_plot
def reliability(axes: Axes, bins: Rows) -> None:
    sure, right, counts = (
        numpy.array([row[name] for row in bins]) for name in ("confidence", "accuracy", "examples")
    )
    axes.plot(sure, right, linewidth=1.5)
    axes.scatter(sure, right, 12 + 220 * counts / counts.max(), clip_on=False, zorder=3)
    _square(axes, "Probability given to the answer", "Share that was right")


def _square(axes: Axes, across: str, up: str) -> None:
    axes.plot([0, 1], [0, 1], ":", color=_GREY)
    axes.set(xlabel=across, ylabel=up, xlim=(-0.01, 1.02), ylim=(0, 1.03))
    _in_percent(axes.xaxis)
    _in_percent(axes.yaxis)


def _in_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5]))
    axis.set_major_formatter(_percent)


def _percent(share: float, _: object) -> str:
    """An axis reaches a little past its data, where a tick would name a share that cannot be."""
    return f"{round(100 * share, 6) + 0:g}%" if 0 <= round(share, 6) <= 1 else ""


def _count(number: float, _: object) -> str:
    return EngFormatter(sep="")(number) if number >= 0 and number == round(number) else ""
