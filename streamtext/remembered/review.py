"""Picks the remembered posts that are worth labelling."""

import asyncio
import random
from typing import Any

from streamtext.engine import Engine
from streamtext.models.results import Prediction
from streamtext.remembered.database import Post
from streamtext.remembered.posts import RememberedPosts
from streamtext.stream import slicing
from streamtext.text.documents import text_of

MOST = 200
"""The longest list."""

_CANDIDATES = 1000
_ENCODED_CANDIDATES = 100  # for a model with an encoder, which is far slower
_LATEST = 50_000
_RANDOM_SHARE = 1 / 3
_SLICE = 8000  # characters, for which the thread holds the model


async def picks(engine: Engine, posts: RememberedPosts, count: int) -> list[dict[str, Any]]:
    """Unlabelled posts, some drawn at random and the rest those that the model is least sure of.

    The latter teach the most, but the model is often wrong about them, so their labels are not
    scored. Each post is noted with how it was picked, since its label comes as just an id.
    """
    await posts.written()
    candidates = _CANDIDATES if engine.model.vectors is None else _ENCODED_CANDIDATES + count
    sample = await posts.call(posts.database.sample, candidates, _LATEST)
    await engine.ready()
    examples = ((post, engine.model.example(post.id)) for post in sample)
    unlabelled = {post.id: post for post, old in examples if old is None or old.document is None}
    answered = await _answered(engine, list(unlabelled.values()))
    at_random = int(min(count, len(answered)) * _RANDOM_SHARE + random.random())
    if len(engine.model.labels) < 2:
        at_random = count
    chosen = [(post, answer, "random") for post, answer in answered[:at_random]]
    texts = {text_of(post.document) for post, _, _ in chosen}
    for post, answer in sorted(answered[at_random:], key=lambda each: _margin(each[1])):
        if len(chosen) < count and text_of(post.document) not in texts and post.pick != "random":
            texts.add(text_of(post.document))
            chosen.append((post, answer, "unsure"))
    # Where posts are few, the rest are repeated texts and those once drawn at random.
    taken = {post.id for post, _, _ in chosen}
    rest = [(post, answer, post.pick or "unsure") for post, answer in answered]
    chosen += [each for each in rest if each[0].id not in taken][: count - len(chosen)]
    random.shuffle(chosen)
    await posts.call(posts.database.note_picks, {post.id: pick for post, _, pick in chosen})
    return [
        {
            "id": post.id,
            "text": text_of(post.document),
            "label": answer.label,
            "probability": answer.probability,
            "picked": pick,
        }
        for post, answer, pick in chosen
    ]


async def _answered(engine: Engine, posts: list[Post]) -> list[tuple[Post, Prediction]]:
    """By the model as it is now. Not through the engine, which would count them as requests."""
    documents = [post.document for post in posts]
    answers: list[Prediction | None] = []
    while len(answers) < len(documents):
        await engine.ready()
        stop, _ = slicing.cut(documents, len(answers), len(documents), _SLICE)
        some = documents[len(answers) : stop]
        answers += await asyncio.to_thread(engine.model.answer_many, some, on_error=lambda *_: None)
    return [(post, answer) for post, answer in zip(posts, answers, strict=True) if answer]


def _margin(answer: Prediction) -> float:
    """How far ahead the answer is. With no known word it is only the prior, so not at all."""
    if isinstance(answer.label, list):
        return answer.probability
    first, second, *_ = [*sorted(answer.probabilities.values(), reverse=True), 0.0, 0.0]
    return first - second if answer.known else 0.0
