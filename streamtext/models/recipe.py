"""Builds models by name, from settings of which any may be left open."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from streamtext.errors import ConfigError
from streamtext.models.algorithms import ALGORITHMS
from streamtext.models.drift.adaptive import DETECTOR, Adaptive
from streamtext.models.encoded import ENCODER_SETTINGS, encoder_of
from streamtext.models.model import Model
from streamtext.text.features import Features


@dataclass(frozen=True)
class Recipe:
    """The choices that a user has made. The rest are a snapshot's, or else the defaults.

    Among the `settings`, "adapt" is true, false, or the drift detector to adapt with, and an
    "encoder" implies a blend.
    """

    algorithm: str | None = None
    features: Features | str | None = None
    feature_changes: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)

    def with_plugins(self, **plugins: Any) -> "Recipe":
        """This recipe, with whichever of tokenizer, stemmer, detector and encoder are given."""
        given = {role: plugin for role, plugin in plugins.items() if plugin is not None}
        adapt = {"adapt": given.pop("detector")} if "detector" in given else {}
        encoder = {"encoder": given.pop("encoder")} if "encoder" in given else {}
        return replace(
            self,
            feature_changes={**self.feature_changes, **given},
            settings={**self.settings, **adapt, **encoder},
        )

    def feature_settings(self, default: Any = "social") -> Features:
        return replace(Features.of(self.features or default), **self.feature_changes)

    def build(self) -> Model:
        """A new model."""
        usual = "naive-bayes" if self.settings.keys().isdisjoint(ENCODER_SETTINGS) else "blend"
        model = self._build(self.algorithm or usual, "social", {})
        detector = self._detector(None)
        return Adaptive(model, detector) if detector else model

    def restore(self, state: dict[str, Any], *, convert: bool = False) -> Model:
        """The saved model. A choice that contradicts it is an error, except to `convert` it."""
        saved = state["algorithm"]
        algorithm = self.algorithm or ("blend" if self.settings.get("encoder") else saved)
        same_kind = _lookup(algorithm)[0] is _lookup(saved)[0]
        model = self._build(algorithm, state["features"], state["settings"] if same_kind else {})
        if not (convert and same_kind):
            require_agreement(model, state)
        if detector := self._detector(state.get("adapt", {}).get("detector")):
            model = Adaptive(model, detector, lazy=not self.settings.get("adapt"))
        model.restore(state)
        return model

    def _detector(self, saved: str | None) -> Any:
        adapt = self.settings.get("adapt", saved)
        return saved or DETECTOR if adapt is True else adapt

    def _build(self, algorithm: str, features: Any, saved: Mapping[str, Any]) -> Model:
        kind, preset = _lookup(algorithm)
        settings = {**saved, **preset, **self.settings}
        settings.pop("adapt", None)
        if "encoder" in saved and not self.settings.get("encoder"):
            # A snapshot may be anyone's, so only the caller's own choice starts a download.
            threads = settings.get("encoder_threads")
            settings["encoder"] = encoder_of(saved["encoder"], threads, download=False)
        make: Any = kind
        try:
            model: Model = make(self.feature_settings(features), **settings)
        except TypeError as error:
            raise ConfigError(f"{algorithm} has no such setting: {error}") from None
        return model


def require_agreement(model: Model, state: Mapping[str, Any]) -> None:
    if differences := model.differences(state):
        raise ConfigError(
            f"the snapshot was made with other settings: {'; '.join(differences)}. "
            "Leave those settings out, or start a new snapshot"
        )


def _lookup(algorithm: str) -> tuple[type[Model], dict[str, Any]]:
    if algorithm not in ALGORITHMS:
        raise ConfigError(f"algorithm is {algorithm!r}; expected one of {', '.join(ALGORITHMS)}")
    return ALGORITHMS[algorithm]
