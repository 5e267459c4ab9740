"""The release number, and how this copy was built."""

VERSION = "0.1.0"


def compiled() -> bool:
    """Whether the hot modules were compiled at install."""
    from streamtext.text import scanner

    return not scanner.__file__.endswith(".py")
