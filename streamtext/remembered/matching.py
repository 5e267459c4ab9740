"""Gives a label that came as just an id its text."""

from streamtext.models.model import Model
from streamtext.remembered.database import Post
from streamtext.stream.batch import Correction

UNMATCHED = "no post with this id is remembered: it was never answered, or has expired"


def lacks_text(correction: Correction) -> bool:
    return correction.action == "label" and correction.text is None


def completed(label: Correction, post: Post | None, model: Model) -> Correction | None:
    """With the text of its post, or else of the example that it changes; None without either."""
    if post is not None:
        scored = label.scored and post.pick != "unsure"
        return label._replace(text=post.document, answer=post.answer, scored=scored)
    example = model.example(label.id)
    if example is None or example.document is None:
        return None
    return label._replace(text=example.document)
