"""The options that describe a model. Each is None unless given, so a snapshot can fill it in."""

from pathlib import Path
from typing import Any

import click

from streamtext.cli.options import bundle, option
from streamtext.errors import ConfigError
from streamtext.models.algorithms import ALGORITHMS
from streamtext.models.recipe import Recipe
from streamtext.text.features import CHOICES, PRESETS, Features


def _words(_: object, __: object, source: str | None) -> list[str] | str | None:
    if source is None or source == "english":
        return source
    try:
        return Path(source).read_text("utf-8-sig").replace(",", " ").split()
    except UnicodeDecodeError as error:
        raise ConfigError(f"{source} is not UTF-8, at byte {error.start}") from None


def _sizes(_: object, __: object, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    shortest, _, longest = text.partition("-")
    if not (shortest.isdecimal() and (longest or shortest).isdecimal()):
        raise click.BadParameter("expected a length such as 3, or a range such as 3-5")
    return int(shortest), int(longest or shortest)


def _shares(_: object, __: object, text: str | None) -> str | dict[str, float] | None:
    if text is None or "=" not in text:
        return text
    try:
        pairs = [part.rpartition("=") for part in text.split(",")]
        return {label.strip(): float(share) for label, _, share in pairs}
    except ValueError:
        raise click.BadParameter("expected LABEL=NUMBER,LABEL=NUMBER") from None


def _descriptions(_: object, __: object, texts: tuple[str, ...]) -> dict[str, str] | None:
    pairs = [text.partition("=") for text in texts]
    described = {label.strip(): sentence.strip() for label, _, sentence in pairs}
    if len(described) < len(pairs) or not all(described.values()):
        raise click.BadParameter("expected LABEL=TEXT, once for each label")
    return described or None


class _Line(click.types.StringParamType):
    """A text with spaces, of which an environment variable holds one to a line."""

    def split_envvar_value(self, rv: str) -> list[str]:
        return rv.strip().splitlines()


def _snowball(_: object, __: object, language: str | None) -> str | None:
    return language if language is None or ":" in language else f"snowball:{language}"


def _megabytes(_: object, __: object, megabytes: float | None) -> int | None:
    return None if megabytes is None else int(megabytes * 1e6)


def _choice(name: str) -> click.Choice[str]:
    return click.Choice([choice for choice in CHOICES[name] if choice])


_FEATURES = [
    option("--features", type=click.Choice(list(PRESETS)), help="Feature preset [social]."),
    option("--ngrams", type=int, help="Longest run of words that is a feature."),
    option("--char-ngrams", callback=_sizes, metavar="N-M", help="Add character n-grams."),
    option("--prefix", type=int, help="Add each word's first so many letters."),
    option("--suffix", type=int, help="Add each word's last so many letters."),
    option("--case", type=_choice("case"), help="Lower-case, keep case, or mark capitals."),
    option("--stop-words", callback=_words, metavar="english|FILE", help="Words to drop."),
    option("--vocabulary", callback=_words, metavar="FILE", help="The only words to keep."),
    option("--stemmer", callback=_snowball, metavar="LANGUAGE", help="Snowball stemming."),
    option("--tokenizer", metavar="PLUGIN", help="For example spacy:en_core_web_sm:lemma."),
    option("--min-df", type=int, help="Ignore features that fewer texts have had."),
    option("--tf", type=_choice("tf"), help="Term frequency."),
    option("--idf", type=_choice("idf"), help="Inverse document frequency."),
    option("--norm", type=float, help="Scale vectors to length 1 in this Lp norm."),
]
_ENCODER = [
    option(
        "--encoder", metavar="NAME|FOLDER", help="A pretrained model, such as intfloat/e5-small-v2."
    ),
    option("--encoder-threads", type=int, help="Threads that encode [the cores, up to 4]."),
]
_ANSWERS = [
    *_ENCODER,
    option(
        "--describe",
        type=_Line(),
        multiple=True,
        callback=_descriptions,
        metavar="LABEL=TEXT",
        help="For an encoder: what a label means. Give it for each.",
    ),
    option("--encode-share", type=float, help="Encode only the least sure share of requests [1]."),
    option("--priors", callback=_shares, metavar="learned|equal|A=N,..", help="Label priors."),
    option("--class-weights", callback=_shares, metavar="balanced|A=N,..", help="Label weights."),
]
_SETTINGS = [
    *_ANSWERS,
    option("--alpha", type=float, help="Naive Bayes's smoothing [1]."),
    option("--learning-rate", type=float, help="The linear models' step size."),
    option("--l2", type=float, help="The linear models' regularisation."),
    option("--half-life", type=float, help="Forget: examples count half after so many more."),
    option("--adapt", is_flag=True, default=None, help="Replace the model when the stream drifts."),
    option("--exact-labels", is_flag=True, default=None, help="Tell labels apart by case too."),
    option("--max-labels", type=int, help="Most labels [1000]."),
    option("--max-mb", "max_bytes", type=float, callback=_megabytes, help="Memory cap [512]."),
]


def _recipe(algorithm: str | None = None, features: str | None = None, **values: Any) -> Recipe:
    given = {name: value for name, value in values.items() if value is not None}
    changes = {name: given.pop(name) for name in Features.__dataclass_fields__ if name in given}
    return Recipe(algorithm, features, changes, given)


_algorithm = option("--algorithm", type=click.Choice(list(ALGORITHMS)), help="[naive-bayes]")

recipe = bundle("recipe", _recipe, [_algorithm, *_FEATURES, *_SETTINGS])
"""Everything about a model."""
recipe_without_algorithm = bundle("recipe", _recipe, [*_FEATURES, *_SETTINGS])
feature_recipe = bundle("recipe", _recipe, _FEATURES)
"""Only the features; `Recipe.feature_settings` gives them."""
encoder_recipe = bundle("encoder", _recipe, _ENCODER)
"""Only the encoder: where a saved model's is now, or the one to group texts with."""
answer_recipe = bundle("recipe", _recipe, [_algorithm, _FEATURES[0], *_ANSWERS])
"""For a command that only reads a model."""
