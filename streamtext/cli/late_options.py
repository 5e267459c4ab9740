"""The options of `serve` for labels that come late."""

import click

from streamtext.cli.options import bundle, option
from streamtext.remembered.settings import Remember, seconds_in


def _remember(window: str | None, remember_bytes: int, label_topic: str | None) -> Remember | None:
    if window is None and label_topic is not None:
        raise click.UsageError("--label-topic needs --remember, such as --remember 72h.")
    return None if window is None else Remember(seconds_in(window), remember_bytes, label_topic)


remember = bundle(
    "remember",
    _remember,
    [
        option(
            "--remember",
            "window",
            metavar="DURATION",
            help="Keep answered texts on disk for so long, such as 72h, for labels by id alone.",
        ),
        option(
            "--remember-bytes",
            default=Remember.max_bytes,
            help="Past this size, the oldest texts go early.",
        ),
        option("--label-topic", help="Where such labels come [TRAIN_TOPIC.labels]."),
    ],
)
min_examples = option(
    "--min-examples",
    type=click.IntRange(0),
    default=0,
    help="Hold Kafka requests until the model has learned so many.",
)
