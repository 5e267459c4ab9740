"""A linear SVM: the hinge loss, one label against the rest."""

from streamtext.models.linear.adagrad import AdaGrad


class Hinge(AdaGrad):
    """`AdaGrad` with the hinge loss."""

    def loss_gradient(self, label: int) -> None:
        """The slope is cut to what just reaches the margin, so that revisions settle."""
        self_influence = self.self_influence() + 1e-9
        for c in range(self.labels.count):
            side = 1.0 if c == label else -1.0
            shortfall = 1 - side * self.margins.of[c]
            self.errors.of[c] = -side * max(0.0, min(shortfall / self_influence, 1.0))
