"""spaCy's pipelines, and the tokenizer plugin `spacy:PIPELINE:lemma,pos,entities`."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from streamtext.errors import BadRecord, ConfigError, needs_extra

PIPELINE = "en_core_web_sm"
MAX_TEXT = 100_000
"""The longest text to tag, in characters: spaCy takes about 10 kB of memory for each."""

# The components that each kind of feature needs. The others are not loaded.
_TAGGING = ("tagger", "morphologizer", "attribute_ruler")
_COMPONENTS = {
    "lemma": (*_TAGGING, "lemmatizer", "trainable_lemmatizer"),
    "pos": _TAGGING,
    "entities": ("ner",),
}
_NEW_STRINGS = 300_000  # a pipeline keeps every word it meets, so after so many it is loaded anew
_SURROGATES = re.compile("[\ud800-\udfff]")


@cache
def pipeline(name: str, kinds: frozenset[str]) -> Any:
    """An installed pipeline, with only the components that `kinds` of feature need."""
    with needs_extra("spacy"):
        import spacy
    # spacy.load imports any package that it is given, and snapshots must not name code to run.
    if name not in spacy.util.get_installed_models():
        raise ConfigError(f"spaCy's pipeline {name!r} is missing: python -m spacy download gets it")
    wanted = {part for kind in kinds for part in _COMPONENTS[kind]}
    unwanted = {"parser", "senter"}.union(*_COMPONENTS.values()) - wanted
    nlp = spacy.load(name, exclude=sorted(unwanted))
    if "tok2vec" in nlp.pipe_names and not getattr(nlp.get_pipe("tok2vec"), "listeners", True):
        nlp.remove_pipe("tok2vec")
    return nlp


def readable(text: str) -> str:
    """`text` with single spaces, and without the half characters that spaCy cannot store."""
    return _SURROGATES.sub("\ufffd", " ".join(text.split()))


def tokenizer(argument: str) -> Callable[[str], list[str]]:
    """A function from a text to its lower-cased words or lemmas, then its tags and entities."""
    name, _, listed = argument.partition(":")
    kinds = frozenset(filter(None, map(str.strip, listed.split(","))))
    if unknown := kinds - _COMPONENTS.keys():
        raise ConfigError(f"spaCy gives {', '.join(_COMPONENTS)}; not {', '.join(sorted(unknown))}")
    name = name or PIPELINE
    most_strings = len(pipeline(name, kinds).vocab.strings) + _NEW_STRINGS

    def tokens(text: str) -> list[str]:
        if len(text) > MAX_TEXT:
            message = f"spaCy takes {MAX_TEXT:,} characters, not {len(text):,}"
            raise BadRecord(message, "tokenizer")
        nlp = pipeline(name, kinds)
        if len(nlp.vocab.strings) > most_strings:
            pipeline.cache_clear()
        return list(_features(nlp(readable(text)), kinds))

    return tokens


def _features(document: Any, kinds: frozenset[str]) -> Iterable[str]:
    for token in document:
        yield (token.lemma_ if "lemma" in kinds else token.text).lower()
    if "pos" in kinds:
        yield from (f"pos={token.pos_}" for token in document)
    if "entities" in kinds:
        for entity in document.ents:
            yield f"entity={entity.label_}"
            yield f"{entity.label_}={entity.text.lower().replace(' ', '_')}"
