"""The release number, and how this copy was built."""

from importlib.util import find_spec

VERSION = "0.2.0"


def compiled() -> bool:
    """Whether the hot modules were compiled at install."""
    spec = find_spec("streamtext.text.scanner")
    return spec is not None and not str(spec.origin).endswith(".py")
