"""Which documents have a text to encode."""

from streamtext.text.documents import MAX_TEXT, text_of


def readable(document: object) -> str | None:
    """The text to encode, if the document has one. The words refuse a bad document."""
    text = text_of(document)
    if isinstance(text, str) and len(text) <= MAX_TEXT and text.strip():
        return str.__str__(text)
    return None
