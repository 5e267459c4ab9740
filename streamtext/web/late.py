"""Finds the texts of labels that come to /learn as just an id."""

from typing import NamedTuple

from streamtext.remembered import matching
from streamtext.stream.batch import Batch, Correction, Rejected, position_of
from streamtext.web.backend import Backend


class Matched(NamedTuple):
    """Each by its message's index.

    whole: labels with their texts, to be written in place of the messages.
    elsewhere: for the label topic, since another replica may have the text.
    """

    whole: dict[int, Correction]
    elsewhere: dict[int, Correction]
    unmatched: dict[int, Rejected]


async def match(backend: Backend, batch: Batch) -> Matched:
    matched, posts = Matched({}, {}, {}), backend.remembered
    labels = [each for _, each in batch.corrections if matching.lacks_text(each)]
    if not labels:
        return matched
    found = {}
    if posts is not None:
        await posts.written()
        found = await posts.call(posts.database.find, {label.id for label in labels})
    await backend.engine.ready()
    # An example in the same list has the text of a label after it.
    sent = dict(zip(batch.ids or (), batch.texts, strict=False))
    for label in labels:
        index = position_of(label.origin)
        whole = matching.completed(label, found.get(label.id), backend.engine.model)
        if label.id in sent:
            whole = label._replace(text=sent[label.id])
        if whole is not None:
            matched.whole[index] = whole
        elif posts is not None and posts.pass_on is None:
            matched.unmatched[index] = Rejected("unmatched", matching.UNMATCHED)
        elif posts is not None:
            matched.elsewhere[index] = label
    # A forget goes the way of its id's labels, or the two could change places.
    passed_on = {label.id for label in matched.elsewhere.values()}
    for _, each in batch.corrections:
        if each.id in passed_on:
            matched.whole.pop(position_of(each.origin), None)
            matched.elsewhere[position_of(each.origin)] = each
    return matched
