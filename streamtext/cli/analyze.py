"""streamtext analyze"""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from streamtext.analysis import entities, linguistics, pages
from streamtext.analysis.clusters import MOST_GROUPS
from streamtext.analysis.survey import Report, Survey
from streamtext.cli import corpus_input, model_options, options, record_options
from streamtext.cli.options import option
from streamtext.cli.terminal import counted, inert
from streamtext.models.core.label_rule import text_of
from streamtext.models.recipe import Recipe
from streamtext.records import InputFile, Layout, RejectLog

log = logging.getLogger("streamtext")

_FOR_MODELS = {"char_ngrams", "prefix", "suffix", "min_df", "tf", "idf", "norm"}
_LISTED_LABELS = 100


def _window(_: object, __: object, text: str) -> int | str:
    if text != "sentence" and not text.isdecimal():
        raise click.BadParameter('expected a number of words, or "sentence"')
    return text if text == "sentence" else int(text)


def _phrases(_: object, __: object, text: str | None) -> list[str]:
    return [
        phrase.strip() for phrase in (text or "").replace("，", ",").split(",") if phrase.strip()
    ]


@click.command()
@click.argument("file", type=click.Path(exists=True, allow_dash=True))
@options.as_json
@option("--html", type=click.Path(dir_okay=False), help="Write a report to this file.")
@option("--top", type=click.IntRange(1, 10_000), default=20, help="The length of each list [20].")
@option("--words", callback=_phrases, metavar="A,B,..", help="Show where these occur.")
@option("--window", callback=_window, default="4", metavar="N|sentence", help="Co-occurrence [4].")
@option(
    "--entity-texts",
    type=click.IntRange(0),
    default=entities.MOST_TEXTS,
    help=f"How many texts to find named entities in [{entities.MOST_TEXTS}].",
)
@option("--pipeline", default=linguistics.PIPELINE, help=f"spaCy's [{linguistics.PIPELINE}].")
@option(
    "--clusters",
    type=click.IntRange(2, MOST_GROUPS),
    metavar="K",
    help="Sort the texts into K groups, by --encoder or else by TF-IDF.",
)
@corpus_input.max_mb
@model_options.encoder_recipe
@model_options.feature_recipe
@record_options.example_files
@record_options.rejects
def command(
    file: str,
    as_json: bool,
    html: str | None,
    max_mb: float,
    recipe: Recipe,
    encoder: Recipe,
    layout: Layout,
    rejects: str | None,
    **settings: Any,
) -> None:
    """Report what is in a corpus: its words, phrases and entities, overall and by label.

    FILE needs no labels; - is standard input. --ngrams is the longest phrase to count.
    """
    if html is not None:
        pages.check(html, [file])
    for name in sorted(_FOR_MODELS & recipe.feature_changes.keys()):
        log.warning("--%s has no effect on corpus statistics", name.replace("_", "-"))
    if encoder.settings and settings["clusters"] is None:
        log.warning("--encoder has no effect without --clusters")
    survey = Survey(
        features=recipe.feature_settings(),
        ngrams=recipe.feature_changes.get("ngrams"),
        max_bytes=int(max_mb * 1e6),
        **encoder.settings,
        **settings,
    )
    source = InputFile(file, layout)
    with RejectLog(rejects) as tally:
        report = survey.run(_examples(source, tally))
    corpus_input.warn_of(tally)
    if tally.count:
        report["notes"].append(f"{counted(tally.count, 'record')} could not be read.")
    if layout.label_field != Layout.label_field and not report["labels"]:
        report["notes"].append(f"No record has a label in {layout.label_field!r}.")
    if html is not None:
        Path(html).write_text(pages.corpus_page(report, Path(source.name).name), "utf-8")
    click.echo(json.dumps(report) if as_json else "\n".join(_summary(report, survey)))


def _examples(file: InputFile, tally: RejectLog) -> Iterator[tuple[str, Any]]:
    for batch, texts in corpus_input.read(file, tally, "analyzing"):
        for text, label in zip(texts, batch.labels, strict=True):
            if text is not None:
                yield text, label


def _summary(report: Report, survey: Survey) -> Iterator[str]:
    yield ", ".join(counted(report[f"{unit}s"], unit) for unit in ("text", "sentence", "token"))
    letters = sum(length * count for length, count in report["word_lengths"].items())
    yield (
        f"{counted(report['types'], 'distinct word')}, {report['tokens_per_type']:.1f} tokens per "
        f"type, {letters / (report['tokens'] or 1):.1f} characters per word"
    )
    near = [row | {"text": f"{row['first']} + {row['second']}"} for row in report["cooccurrences"]]
    chosen = report["dispersion"]["counts"] if survey.words else {}
    for title, rows in {
        "Chosen words": [{"text": word, "count": sum(counts)} for word, counts in chosen.items()],
        "Top words": report["top_words"],
        "Top content words": report["top_content_words"],
        "Collocations by t-score": report["collocations"]["t"],
        "Collocations by mutual information": report["collocations"]["pmi"],
        "Terms": report["terms"],
        "Co-occurrence": near,
        "Named entities": report["entities"],
    }.items():
        if rows:
            yield f"\n{title}"
            yield _wrapped([f"{inert(row['text'][:40])} ({row['count']:,})" for row in rows])
    if report["labels"]:
        yield "\nLabels, and the words that set them apart"
    for part in report["labels"][:_LISTED_LABELS]:
        words = ", ".join(inert(row["text"][:40]) for row in part["distinctive"][:6])
        yield f"{part['texts']:>9,}  {inert(text_of(part['label'])[:60])}: {words}".rstrip(": ")
    if len(report["labels"]) > _LISTED_LABELS:
        yield f"  and {len(report['labels']) - _LISTED_LABELS:,} more, which --json lists"
    if report.get("clusters"):
        yield "\nClusters, with their telling words and typical texts"
        for group in report["clusters"]:
            words = ", ".join(inert(row["text"][:40]) for row in group["distinctive"][:8])
            yield f"{group['texts']:>9,}  {words}".rstrip()
            yield from (f"{'':13}{inert(' '.join(t.split())[:85])}" for t in group["typical"])
    if report["notes"]:
        yield "\n" + "\n".join(map(inert, report["notes"]))


def _wrapped(items: list[str]) -> str:
    """Indented lines that break only between items."""
    text = click.wrap_text(
        ", ".join(item.replace(" ", "\0") for item in items), 98, "  ", subsequent_indent="  "
    )
    return text.replace("\0", " ")
