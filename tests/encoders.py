"""Encoders for tests: a real small model, and a function that knows what `made_up` texts mean."""

import re
import zlib

import numpy as np

REAL = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 24


def meanings(texts):
    """Words that lean towards one label lie near each other, as synonyms do in a real model."""
    return [sum(map(_word, text.split()), np.full(DIMENSIONS, 0.01)) for text in texts]


def _word(word):
    vector = np.random.default_rng(zlib.crc32(word.encode(errors="replace"))).normal(
        size=DIMENSIONS
    )
    if leaning := re.match(r"c(\d)x", word):
        vector[int(leaning[1])] += 8
    if word.startswith("elsewhere"):
        vector[-4:] += 9
    else:
        vector[-4:] = 0
    return vector


class Watched:
    """`meanings`, which keeps the texts that it was given, and calls `hook` first."""

    def __init__(self):
        self.texts = []
        self.hook = lambda texts: None

    def __call__(self, texts):
        self.hook(texts)
        self.texts += texts
        return meanings(texts)
