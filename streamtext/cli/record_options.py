"""The options that say how records are laid out. Each bundle passes `layout`."""

from functools import partial
from typing import Any

import click

from streamtext.cli import options
from streamtext.cli.options import bundle, option
from streamtext.records.layout import FORMATS, REPLY_FORMATS, SOURCES, Layout


def _names(_: object, __: object, text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


def _label_map(_: object, __: object, text: str | None) -> dict[str, str | None] | None:
    if text is None:
        return None
    pairs = [part.partition("=") for part in text.split(",") if part.strip()]
    if not all(sign for _, sign, _ in pairs):
        raise click.BadParameter("expected OLD=NEW,OLD=NEW; nothing after = drops that label")
    return {old: new.strip() or None for old, _, new in pairs}


def _delimiter(_: object, __: object, text: str | None) -> str | None:
    return "\t" if text in ("tab", "\\t") else text


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _layout(**values: Any) -> Layout:
    return Layout(**_given(**values))


def _changes(prefix: str, **values: Any) -> dict[str, Any]:
    return {name.removeprefix(prefix): value for name, value in _given(**values).items()}


_RECORDS = [
    option("--text-field", metavar="FIELD", help="A name, dotted path or column number [text]."),
    option("--features-field", metavar="FIELD", help="An object of metadata [features]."),
    option("--skip-missing", is_flag=True, help="Skip records without the text or label."),
    option("--format", type=click.Choice(FORMATS), help="[by name and content]"),
]
_EXAMPLES = [
    option("--label-field", metavar="FIELD", help="Also @key or @header:NAME [label]."),
    option("--labels", callback=_names, metavar="A,B,..", help="Set aside any other label."),
    option("--label-map", callback=_label_map, metavar="1=A,2=,..", help="Rename or drop labels."),
    option("--label-separator", metavar="TEXT", help="Split labels at this, for multi-label."),
    option("--weight-field", metavar="FIELD", help="An example's weight [in JSON, weight]."),
    option("--max-weight", type=float, help="Set aside examples with a greater weight [10]."),
    option("--by-id", is_flag=True, help="Count each id once, with its last label."),
    option("--action-field", metavar="FIELD", help="Marks a correction [in JSON, action]."),
]
_ID = option("--id-field", metavar="FIELD", help="Also @key or @header:NAME [id].")
source = option("--source", type=click.Choice(SOURCES), help="Requests are this service's events.")
_REPLIES = [
    option("--copy-fields", callback=_names, metavar="A,B,..", help="Repeat them in replies."),
    option("--enrich", metavar="FIELD", help="Reply with the whole message, plus this field."),
    option("--name", "model_name", metavar="NAME", help="Name the model in each answer."),
    options.top,
]
_REQUESTS = [
    option("--request-text-field", metavar="FIELD", help="[as --text-field]"),
    option("--request-id-field", metavar="FIELD", help="[as --id-field]"),
    option("--request-features-field", metavar="FIELD", help="[as --features-field]"),
    option("--request-format", type=click.Choice(["json", "text"]), help="[as --format]"),
    option("--reply-format", type=click.Choice(REPLY_FORMATS), help="On Kafka [json]."),
]
_FILES = [
    option("--encoding", help="For example cp1252 or utf-16 [utf-8]."),
    option("--delimiter", callback=_delimiter, help="A table's [found from its header]."),
    option("--header/--no-header", default=None, help="Whether a table has a header row."),
    option("--sheet", help="A workbook's sheet."),
]

example_files = bundle("layout", _layout, [*_RECORDS, *_EXAMPLES, _ID, *_FILES])
"""For a command that reads labelled files."""
request_files = bundle("layout", _layout, [*_RECORDS, _ID, source, *_REPLIES, *_FILES])
"""For a command that reads texts to answer."""
messages = bundle("layout", _layout, [*_RECORDS, *_EXAMPLES, _ID])
"""For the service, which reads examples and requests but no files."""
requests = bundle(
    "requests_and_replies", partial(_changes, "request_"), [source, *_REQUESTS, *_REPLIES]
)
"""How the service's requests differ from its examples, as `Layout.for_requests` takes it."""
labels = bundle(
    "label_topic_fields",
    partial(_changes, "label_topic_"),
    [
        option("--label-topic-id-field", metavar="FIELD", help="[as --id-field]"),
        option("--label-topic-label-field", metavar="FIELD", help="[as --label-field]"),
    ],
)
"""How the label topic's messages differ from the examples."""

rejects = option(
    "--rejects", type=click.Path(dir_okay=False), help="Add the records set aside to this file."
)
