"""One text on its way from characters to feature ids."""

from streamtext.text.tokenize.tokens import Tokens
from streamtext.text.vocabulary.vector import Vector


class Reading:
    """A scanner keeps three, so that in a batch the memory of two texts is on its way."""

    def __init__(self) -> None:
        self.tokens = Tokens()
        self.vector = Vector()
        self.text: object = None  # what was read ahead, until its turn comes
        self.sequence = 0  # how many of the tokens are the text's own, in its order
        self.found_at = -1  # the vocabulary's `renumberings` when the ids were found
        self.found_among = 0  # and its size
