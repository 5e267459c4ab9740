"""How `analyze` and `similar` read a file: as texts, with labels where there are any."""

from collections.abc import Iterator
from typing import NamedTuple

import click

from streamtext.cli.options import option
from streamtext.cli.progress import progress
from streamtext.records import InputFile, RejectLog
from streamtext.stream.batch import Batch
from streamtext.text import documents

max_mb = option("--max-mb", type=click.FloatRange(1, 1e7), default=512, help="Memory cap [512].")


class Texts(NamedTuple):
    """A batch's texts without their metadata. One that is set aside is None."""

    batch: Batch
    texts: list[str | None]


def read(file: InputFile, tally: RejectLog, description: str) -> Iterator[Texts]:
    with progress(description, file.size, "B") as advance:
        done = 0
        for batch in file.batches(labelled=False):
            texts = list(map(documents.text_of, batch.texts))
            for index, text in enumerate(texts):
                if len(text) > documents.MAX_TEXT:
                    tally.add([batch.rejection(index, documents.too_long(len(text)))])
                    texts[index] = None
            tally.add(batch.rejected)
            yield Texts(batch, texts)
            advance(file.done - done)
            done = file.done


def warn_of(tally: RejectLog) -> None:
    if tally.count:
        click.echo(tally.summary(), err=True)
