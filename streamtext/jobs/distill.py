"""Has a model with an encoder label texts for a model of words alone."""

from collections.abc import Sequence

from streamtext.errors import ConfigError
from streamtext.models.encoded import ENCODER_SETTINGS
from streamtext.models.model import Model
from streamtext.models.recipe import Recipe
from streamtext.models.results import Prediction
from streamtext.text.documents import Document

# The student keeps the priors and class weights, so its labels must not have them already.
_AS_TEACHER = {"priors": "learned", "class_weights": None, "encode_share": 1.0}


class Distillation:
    """The `student` starts from the words that `model` has learned, and with its positions."""

    def __init__(self, model: Model) -> None:
        if model.vectors is None:
            raise ConfigError("only a model with an encoder can be distilled; this one has none")
        chosen = _AS_TEACHER | {"encoder": model.vectors.encoder}
        self.teacher = Recipe(settings=chosen).restore(model.state())
        if len(self.teacher.answer("").probabilities) < 2:
            raise ConfigError("the model knows fewer than two labels, so it has nothing to teach")
        state = model.state()
        state["settings"] = {k: v for k, v in model.settings.items() if k not in ENCODER_SETTINGS}
        self.student = Recipe().restore(state)
        self.student.attachments.pop("metrics", None)  # they measured the teacher
        self.labelled = 0

    def teach(self, documents: Sequence[Document], answers: Sequence[Prediction | None]) -> None:
        """Learn all of the `teacher`'s answers: only the surest was measured to be worse."""
        for document, answer in zip(documents, answers, strict=True):
            if answer is not None:
                self.student.learn_one(document, answer.label)
                self.labelled += 1
