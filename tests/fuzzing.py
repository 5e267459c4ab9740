"""Seeded cases for the scanner and the snapshot loader. The tests run a few, scripts/fuzz many."""

import base64
import copy
import hashlib
import json
import math
import random
import resource
import sys
import time
import traceback
import warnings
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

import token_rules

from streamtext import BadRecord, ConfigError, Features, SnapshotError, load
from streamtext.metrics.stream_metrics import StreamMetrics
from streamtext.models.algorithms import ALGORITHMS
from streamtext.models.recipe import Recipe
from streamtext.snapshot import Positions, Span
from streamtext.text.scanner import Scanner

PIECES = [
    *"aAzZ09 \t\n\0'’#@&<>\\:;=-_./()!?*^",
    *"éİßǅΣﬁ\u0301\u200d\ufe0f\ufeff\ud83d\ude0d\U0010ffff好かไฟिफ한😍🏽🇺🇸❤\u20e3",
    *[
        "not",
        "can't",
        "http://",
        "https",
        "www.",
        "&amp;",
        "&#x1F60D;",
        "&#0;",
        "\\u00e9",
        "\\ud83d",
        "<p>",
        "</a>",
        ":-)",
        "<3",
        "looool",
    ],
    *"…‼؟½™ㅠㅋｶﾞ\u030cJ🏴\U000e0067\U000e007f1\x1b`",
    *[
        "<style>",
        "</style>",
        "<!--",
        "-->",
        "\\n",
        "C:\\",
        "\x1b[1m",
        "</3",
        "'s",
        "&#x301;",
        "ㅠㅠ",
    ],
    '<a href="',
    " good ",
    " BAD ",
    *"䷀䀀鿿ꀀ，",
    "abcdefghi" * 2,  # longer than a block, and three of them than a window
    "plain words, as most are. ",
]
FEATURES = {
    "ngrams": [1, 2, 3, 16],
    "once": [False, True],
    "social": [False, True],
    "markup": [False, True],
    "case": ["lower", "keep", "mark"],
    "negation": [0, 3, 16],
    "prefix": [0, 1, 32],
    "suffix": [0, 1, 32],
    "char_ngrams": [(1, 1), (2, 5), (16, 16)],
    "stop_words": ["english", ["a", "好"]],
    "vocabulary": [["good", "a", "😍"]],
    "tokenizer": ["goml:OnlyWords"],
    "min_df": [2],
    "tf": ["binary", "length", "goml"],
    "idf": ["smooth", "goml"],
    "norm": [1, 2],
}
SETTINGS = {"half_life": [5], "max_labels": [3], "priors": ["equal"], "class_weights": ["balanced"]}
NUMBERS = [0, 1, -1, 2, 3, 255, 1000, -(2**31), 2**31, 2**32, 2**63, 2**64, 0.5, 1e-320, 1e308]
ODD = [*NUMBERS, None, True, "", " ", "a", "a b", "\ud800", [], [[]], [0], [-1], {}, {"a": 1}]


def any_text(chance):
    pieces = [
        chance.choice(PIECES) if chance.random() < 0.85 else chr(chance.randrange(0x110000))
        for _ in range(int(chance.expovariate(1 / 12)))
    ]
    if pieces and chance.random() < 0.03:
        pieces[chance.randrange(len(pieces))] *= chance.choice([64, 300])
    return "".join(pieces)


def _some(chance, choices, most):
    names = chance.sample(list(choices), chance.randint(0, most))
    return {name: chance.choice(choices[name]) for name in names}


def _trained(chance, algorithm):
    while True:
        preset = chance.choice(["words", "social"])
        with suppress(ConfigError):  # not every algorithm takes every setting
            changes, settings = _some(chance, FEATURES, 4), _some(chance, SETTINGS, 1)
            model = Recipe(algorithm, preset, changes, settings).build()
            break
    for _ in range(20):
        text = any_text(chance)
        document = (text, {"by": any_text(chance)}) if chance.random() < 0.1 else text
        model.learn_one(document, chance.choice(["x", 1, True]), chance.choice([1, 1, 2.5]))
    return model


def scanner_case(seed):
    """A digest of what a model with random settings learns from, and answers for, any Unicode."""
    chance = random.Random(seed)
    model = _trained(chance, chance.choice(sorted(ALGORITHMS)))
    texts = [any_text(chance) for _ in range(10)]
    answers = [model.answer(text, explain=True) for text in texts]
    assert all(math.isfinite(answer.probability) for answer in answers)
    saved = model.to_bytes()
    assert load(saved).predict_many(texts) == [answer.label for answer in answers]
    facts = json.loads(saved)["vocabulary"], [(a.known, f"{a.probability:.6f}") for a in answers]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:12]


def rules_case(seed):
    """The scanner gives the features that the plain statement of the rules does."""
    chance = random.Random(seed)
    names = "ngrams", "social", "markup", "negation"
    changes = _some(chance, {name: FEATURES[name] for name in names}, 2)
    changes |= {"case": chance.choice(["lower", "keep"]), "prefix": chance.choice([0, 2, 5, 9])}
    features = Features.preset(chance.choice(["words", "social"]), **changes)
    scanner = Scanner(features, 1 << 26)
    for text in [any_text(chance) for _ in range(20)]:
        found = {scanner.vocabulary.name(n) for n, _ in scanner.scan(text, True).items()}
        expected = token_rules.features_of(text, features)
        assert found == expected, (ascii(text), found - expected, expected - found)


def _scored(model, text):
    """The model's saved figures, as an engine takes them up, with three more examples."""
    board = StreamMetrics(model.attachments.get("metrics"))
    board.add(model.test_then_learn([text] * 3, ["x", True, 1]))
    model.learn_many([text], ["new"], on_error=lambda *_: None)
    board.lifetime(), board.recent()
    return board


@cache
def _sound_state(algorithm, seed):
    model = _trained(random.Random(seed), algorithm)
    model.attachments["metrics"] = _scored(model, "good text").state()
    Positions.of(model).add(Span("kafka:topic:0", 0, 20))
    state = json.loads(model.to_bytes())
    del state["checksum"]
    return state


def _mutated(value, chance):
    """`value` with one part changed, dropped or repeated."""
    if isinstance(value, dict | list) and value and chance.random() < 0.93:
        at = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        move = chance.random()
        if move < 0.1:
            del value[at]
        elif move < 0.2 and isinstance(value, list):
            value.insert(chance.randrange(len(value)), copy.deepcopy(value[at]))
        else:
            value[at] = _mutated(value[at], chance)
        return value
    if isinstance(value, str) and len(value) >= 12 and chance.random() < 0.9:
        with suppress(ValueError):  # a packed array
            packed = bytearray(base64.b64decode(value, validate=True))
            at = chance.randrange(len(packed) + 1) & ~3
            fill = chance.choice([b"\xff", b"\x7f", b"\0", chance.randbytes(1)])
            piece = chance.choice([fill * 4, fill * 8, fill + bytes(3), b""])
            packed[at : at + chance.choice([len(piece), len(piece), 8])] = piece
            return base64.b64encode(packed).decode()
    if type(value) in (int, float) and chance.random() < 0.8:
        return chance.choice([value + 1, value - 1, -value, *NUMBERS])
    return copy.deepcopy(chance.choice(ODD))


def _document(state):
    """With a checksum that holds, so that the loader's other checks are what is tried."""
    body = json.dumps(state, separators=(",", ":")).encode()[:-1]
    return body + b',\n"checksum":"sha256:%b"}\n' % hashlib.sha256(body).hexdigest().encode()


def loader_case(algorithm, seed):
    """Whether a mutated snapshot loads. One that does must work, and one that does not say so."""
    chance = random.Random(seed)
    sound = _sound_state(algorithm, seed % 16)
    state = copy.deepcopy(sound)
    for _ in range(chance.choice([1, 1, 2, 4])):
        name = chance.choice([*list(sound)[2:], "context", "context"])
        state[name] = _mutated(state[name], chance)
    try:
        model = load(_document(state))
    except (SnapshotError, ConfigError) as error:
        _require_in_bounds(error.__cause__)
        return False
    text = " ".join([any_text(chance), *map(str, sound["vocabulary"][:40])])
    for step in (
        lambda: model.answer(text, explain=True),
        model.telling_features,
        lambda: _scored(model, text),
        lambda: model.unlearn(text, "x"),
        lambda: model.merge(load(_document(sound | {"context": {}}))),
        lambda: model.drop_label(1),
        lambda: model.answer(text),
        lambda: load(model.to_bytes()),
    ):
        with warnings.catch_warnings(action="ignore"):
            try:
                step()
            except (BadRecord, ConfigError, SnapshotError) as error:
                _require_in_bounds(error.__cause__)
    return True


def _require_in_bounds(cause):
    """An index that compiled code got wrong is an error only while the checks are on."""
    if isinstance(cause, IndexError):
        place = Path(traceback.extract_tb(cause.__traceback__)[-1].filename)
        if place.with_suffix(".pxd").exists():
            raise cause


def main(seconds=120, seed=0):
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    hidden = []  # what functions that cannot raise would have raised
    sys.unraisablehook = lambda caught: hidden.append(caught.exc_value)
    counts, faults = Counter(), Counter()
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        seed += 1
        for case, *arguments in [
            (scanner_case,),
            (rules_case,),
            *((loader_case, name) for name in ALGORITHMS),
        ]:
            try:
                counts[case.__name__, case(*arguments, seed) is False] += 1
            except Exception as error:
                hidden.append(error)
            for error in hidden:
                frames = traceback.extract_tb(error.__traceback__)[-1:]
                kind = type(error), *[(frame.filename, frame.lineno) for frame in frames]
                faults[kind] += 1
                if faults[kind] == 1:
                    print(f"{case.__name__}{(*arguments, seed)}:", flush=True)
                    traceback.print_exception(error, limit=-4, file=sys.stdout)
            hidden.clear()
    print(
        f"{counts['scanner_case', False]:,} scanner cases; {counts['loader_case', True]:,} "
        f"snapshots refused and {counts['loader_case', False]:,} loaded; "
        f"{faults.total():,} faults"
    )
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
