"""Feeds a topic from a file of examples, corrections or requests."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Any

from streamtext.errors import BadRecord, SourceError
from streamtext.kafka.keys import text_key
from streamtext.kafka.writer import OutgoingMessages, Writer
from streamtext.records import ExampleParser, InputFile, Layout, Messages, RejectLog, decoding
from streamtext.records.fields import ABSENT, Field
from streamtext.records.labelling import DROPPED
from streamtext.records.layout import MOST_MISFITS
from streamtext.stream.batch import Rejected
from streamtext.text import documents

_DELIVERY_S = 60.0  # outlasts a broker's restart


class _Converter:
    """A record goes as it is, plus the usual names for fields that the layout finds elsewhere."""

    def __init__(self, layout: Layout, key_field: str | None) -> None:
        self._parser = parser = ExampleParser(layout)
        self._key = Field(key_field or "")
        self._fields = {
            "text": parser.reader.text,
            "label": parser.label,
            "id": Field(layout.id_field),
            "weight": parser.weight,
            "features": parser.reader.features,
            "action": parser.action,
        }
        self._moved = {name: at for name, at in self._fields.items() if at.name != name}
        self.textless: BadRecord | None = None
        self.fits = False

    def convert(
        self, messages: Messages, index: int
    ) -> tuple[bytes | None, bytes, str | None] | None:
        """A key, a value and any text; None for a record that is left out on purpose."""
        reader, value = self._parser.reader, messages.values[index]
        whole = type(value) is bytes and not (self._moved or self._parser.labelling.active)
        record = reader.record(value, True, not whole or bool(self._key.name))
        if record is None:
            return None
        try:
            if self._parser.action.get(record, messages, index) in ("drop_label", "rename_label"):
                document = None
            else:  # an id's messages share a partition, and so keep their order
                named = self._parser.placing_id(record, messages, index)
                document = named or reader.document(record, messages, index)
            self.fits = self.fits or document is not ABSENT
        except BadRecord as error:  # the service says so, in a dead letter or an error reply
            document, self.textless = "", self.textless or error
        if document is ABSENT:
            return None
        key = self._key_of(record, messages, index) if self._key.name else None
        text = documents.text_of(document)
        if whole:
            return key, value.rstrip(), text
        usual = self._usual(record, messages, index)
        return None if usual is None else (key, decoding.encode(usual), text)

    def _usual(self, record: dict[str, Any], messages: Messages, index: int) -> Any:
        usual = dict(record)
        for name, field in self._fields.items():
            if (found := field.search(record, messages, index)) is not ABSENT:
                usual[name] = found
            elif name in self._moved:
                usual.pop(name, None)  # it means something else here
        for name in ("label", "old_label") if self._parser.labelling.active else ():
            if usual.get(name) is not None:
                usual[name] = self._parser.labelling.apply(usual[name])
                if usual[name] is DROPPED:
                    return None
        return usual

    def _key_of(self, record: dict[str, Any], messages: Messages, index: int) -> bytes:
        key = self._key.search(record, messages, index)
        if key is ABSENT or key is None:
            raise self._key.missing("key", record)
        return key.encode(errors="replace") if type(key) is str else decoding.encode(key)


class Publisher:
    """Sends a file's records. `sent` counts the messages that the cluster has acknowledged."""

    def __init__(self, writer: Writer, tally: RejectLog, key_field: str | None = None) -> None:
        self.sent = 0
        self._writer = writer
        self._tally = tally
        self._key_field = key_field

    async def publish(self, file: InputFile, advance: Callable[[int], object]) -> None:
        """`advance` is told of each further number of bytes read."""
        outgoing = await self._writer.outgoing()
        groups = self._outgoing_groups(file, outgoing)
        done = 0
        # Reading waits on pipes, so it has a thread; it also overlaps the delivery before it.
        following = await asyncio.to_thread(next, groups, None)
        while following is not None:
            delivery = asyncio.create_task(self._deliver(following))
            try:
                following = await asyncio.to_thread(next, groups, None)
            finally:
                await delivery
            advance(file.done - done)
            done = file.done

    async def _deliver(self, outgoing: OutgoingMessages) -> None:
        try:
            await self._writer.deliver(outgoing, _DELIVERY_S)
        except SourceError as error:
            raise SourceError(
                f"{error}. The first {self.sent:,} messages are published, and up to "
                f"{len(outgoing):,} more may be"
            ) from error
        self.sent += len(outgoing)

    def _outgoing_groups(
        self, file: InputFile, outgoing: OutgoingMessages
    ) -> Iterator[OutgoingMessages]:
        converter = _Converter(file.layout, self._key_field)
        columns = [file.layout.id_field, *filter(None, [self._key_field])]
        for messages in file.messages(columns, labelled=False):
            rejected = list(_pack(converter, messages, outgoing))
            file.check_encoding(rejected)
            self._tally.add(rejected)
            if converter.fits:
                yield outgoing
                outgoing = self._writer.after(outgoing)
            elif len(outgoing) + self._tally.count >= MOST_MISFITS:
                break
        if not converter.fits:
            if converter.textless is None and len(outgoing) + self._tally.count == 0:
                raise SourceError(f"{file.name} has no records")
            cause = converter.textless or self._tally.summary()
            raise SourceError(f"no record of {file.name} fits, so none is published: {cause}")


def _pack(
    converter: _Converter, messages: Messages, outgoing: OutgoingMessages
) -> Iterator[Rejected]:
    for index in range(len(messages.values)):
        try:
            if message := converter.convert(messages, index):
                key, value, text = message
                placing_key = None if text is None else key or text_key(text)
                if not outgoing.place(placing_key, (key, value, ())):
                    limit = f"{outgoing.room:,} bytes that {outgoing.topic.name} takes"
                    raise BadRecord(f"the record is over the {limit}", "too_large")
        except BadRecord as error:
            yield messages.rejected(index, error)
