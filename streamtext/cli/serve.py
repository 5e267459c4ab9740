"""streamtext serve"""

import asyncio
import gc
import logging
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import click

from streamtext.cli import kafka_options, late_options, logs, model_options, options, record_options
from streamtext.cli.options import bundle, option
from streamtext.kafka import Topics
from streamtext.models.recipe import Recipe
from streamtext.service import Service, dead_letters
from streamtext.storage.files import KEEP
from streamtext.web import WebSettings
from streamtext.web.settings import MAX_BODY_BYTES

_STOPS = (signal.SIGTERM, signal.SIGINT)
_SECONDS = click.FloatRange(0, min_open=True)

_topics = bundle(
    "topics",
    Topics,
    [
        option("--train-topic", "train", default=Topics.train, help="Examples to learn."),
        option("--request-topic", "requests", default=Topics.requests, help="Texts to answer."),
        option("--reply-topic", "replies", default=Topics.replies, help="Where answers go."),
        option("--group", help="Its replicas share the requests [REPLY_TOPIC.workers]."),
        option(
            "--requests-from",
            type=click.Choice(["earliest", "latest"]),
            default=Topics.requests_from,
            help="Where a new group starts.",
        ),
        option("--create-topics", "create", is_flag=True, help="Create missing input topics."),
        option("--dead-letter-topic", "dead_letters", help="Where bad records go, if not a file."),
    ],
)


def _web_settings(
    http: str | None, token: str | None, token_file: str | None, **values: Any
) -> WebSettings | None:
    if token_file is not None:
        token = kafka_options.secret("TOKEN", token_file)
    return WebSettings(http, token, **values) if http else None


_web = bundle(
    "web",
    _web_settings,
    [
        option("--http", metavar="HOST:PORT", help="Serve the API, metrics and live page."),
        option("--token", help="What HTTP callers must send; best set in STREAMTEXT_TOKEN."),
        option("--token-file", type=click.Path(exists=True, dir_okay=False), help="Or in a file."),
        option("--allow-host", "hosts", multiple=True, help="A local proxy's name, if no token."),
        option("--max-body-bytes", default=MAX_BODY_BYTES, help="The largest HTTP request."),
    ],
)


@click.command("serve", context_settings={"show_default": True})
@options.model_path()
@kafka_options.cluster
@_topics
@option(
    "--dead-letter-file",
    type=click.Path(dir_okay=False),
    help="Where bad records are kept [MODEL.dead-letters.jsonl].",
)
@option(
    "--dead-letter-bytes",
    type=click.IntRange(0),
    default=dead_letters.MAX_BYTES,
    help="Past this size, that file keeps only the origins of a topic's records.",
)
@_web
@late_options.remember
@late_options.min_examples
@option("--snapshot-every", "snapshot_every_s", type=_SECONDS, default=60.0, metavar="SECONDS")
@option("--keep", type=click.IntRange(0), default=KEEP, help="Earlier snapshots to keep.")
@option("--backup", metavar="URL", help="Copy snapshots here, such as s3://bucket/folder.")
@option("--status-every", "status_every_s", type=_SECONDS, default=10.0, metavar="SECONDS")
@option("--drift/--no-drift", default=None, help="Raise drift alarms [if River is installed].")
@option("--log-format", type=click.Choice(["text", "json"]), default="text")
@options.min_confidence
@record_options.messages
@record_options.requests
@record_options.labels
@model_options.recipe
def command(
    path: str,
    recipe: Recipe,
    drift: bool | None,
    log_format: str,
    requests_and_replies: dict[str, Any],
    label_topic_fields: dict[str, Any],
    **values: Any,
) -> None:
    """Learn and answer over Kafka, HTTP or both. SIGTERM or Ctrl-C saves the model and exits."""
    for stop in _STOPS:
        signal.signal(stop, lambda *_: sys.exit(0))  # there is nothing to save yet
    if log_format == "json":
        logs.as_json()
    else:
        for handler in logging.getLogger().handlers:
            handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    if drift is None:
        drift = find_spec("river") is not None
    values["request_layout"] = values["layout"].for_requests(**requests_and_replies)
    values["label_layout"] = replace(values["layout"], **label_topic_fields)
    asyncio.run(_serve(Service(recipe, snapshot=path, drift="adwin" if drift else None, **values)))


async def _serve(service: Service) -> None:
    running = asyncio.create_task(service.run())

    def interrupt() -> None:
        if not running.cancelling():  # a second would hide a failure of the last snapshot
            running.cancel()

    for stop in _STOPS:
        asyncio.get_running_loop().add_signal_handler(stop, interrupt)
    # Each message makes short-lived objects. Collections would walk them, and every module too.
    gc.freeze()
    gc.set_threshold(20_000)
    with suppress(asyncio.CancelledError):
        await running
    logging.getLogger("streamtext").info("stopped, with the model saved")
