"""Snowball stemmers, as the plugin `snowball:LANGUAGE`."""

from collections.abc import Callable

from streamtext.errors import ConfigError, needs_extra


def snowball(language: str) -> Callable[[str], str]:
    """A function from a word of `language`, such as "english" or "de", to its stem."""
    with needs_extra("analysis"):
        import Stemmer
    try:
        stemmer = Stemmer.Stemmer(language.strip().lower(), 0)  # the scanner has its own cache
    except (KeyError, UnicodeError):
        raise ConfigError(
            f"no stemmer for {language!r}; expected one of {', '.join(Stemmer.algorithms())}"
        ) from None
    stem: Callable[[str], str] = stemmer.stemWord
    return stem
