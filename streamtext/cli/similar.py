"""streamtext similar"""

import heapq
import json
from typing import Any

import click

from streamtext.analysis.dictionary import TfIdf
from streamtext.cli import corpus_input, model_options, options, record_options
from streamtext.cli.options import option
from streamtext.cli.terminal import inert
from streamtext.evaluation.replayable_input import ReplayableInput
from streamtext.models.recipe import Recipe
from streamtext.records import InputFile, Layout, RejectLog

_SHOWN = 300  # characters of a text, on a terminal's line


@click.command()
@click.argument("file", type=click.Path(exists=True, allow_dash=True))
@click.argument("query")
@option("--top", type=click.IntRange(1, 10_000), default=10, help="How many texts [10].")
@options.as_json
@corpus_input.max_mb
@model_options.feature_recipe
@record_options.example_files
@record_options.rejects
def command(
    file: str,
    query: str,
    top: int,
    as_json: bool,
    max_mb: float,
    recipe: Recipe,
    layout: Layout,
    rejects: str | None,
) -> None:
    """Find the texts of FILE that are nearest to QUERY, by the cosine of their TF-IDF vectors.

    Here --features is `words` by default. --json prints one object a line.
    """
    dictionary = TfIdf(recipe.feature_settings("words"), max_bytes=int(max_mb * 1e6))
    # Weights need the whole file first, so it is read twice.
    with ReplayableInput(file, layout, (), list) as replayable, RejectLog(rejects) as tally:
        source = replayable.file
        for _, texts in corpus_input.read(source, tally, "counting"):
            dictionary.add_many(text for text in texts if text is not None)
        found = _nearest(source, dictionary, query, top)
    corpus_input.warn_of(tally)
    if dictionary.prunings:
        click.echo("approximate: at the memory cap, the rarest words were dropped", err=True)
    if not found:
        click.echo("no text shares a word with the query", err=True)
    for match in found:
        text = match["text"] if len(match["text"]) <= _SHOWN else f"{match['text'][:_SHOWN]}…"
        line = f"{match['similarity']:.3f}  {match['origin']}  {' '.join(text.split())}"
        click.echo(json.dumps(match) if as_json else inert(line))


def _nearest(file: InputFile, dictionary: TfIdf, query: str, most: int) -> list[dict[str, Any]]:
    best: list[dict[str, Any]] = []
    for batch, texts in corpus_input.read(file, RejectLog(), "comparing"):
        floor = best[-1]["similarity"] if len(best) == most else 0
        best += [
            {
                "similarity": score,
                "origin": batch.origin_and_record(index)[0],
                "text": text,
                "label": batch.labels[index],
            }
            for index, score, text in dictionary.nearest(query, [t or "" for t in texts], most)
            if score > floor
        ]
        best = heapq.nlargest(most, best, key=lambda match: match["similarity"])
    return best
