"""The texts that a service has answered, kept so that a label can come later as just an id."""

from streamtext.remembered.settings import Remember

__all__ = ["Remember"]
