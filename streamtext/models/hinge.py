"""A linear SVM: the hinge loss, one label against the rest."""

from streamtext.models.gradient import Gradient


class Hinge(Gradient):
    def blame(self, label: int) -> None:
        """The slope is cut to what just reaches the margin, so that revisions settle."""
        reach = self.reach() + 1e-9
        for c in range(self.labels.count):
            side = 1.0 if c == label else -1.0
            shortfall = 1 - side * self.margins.of[c]
            self.errors.of[c] = -side * max(0.0, min(shortfall / reach, 1.0))
