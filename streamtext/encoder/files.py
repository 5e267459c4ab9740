"""Finds a pretrained model's files, in a folder or on the Hugging Face hub. They are only data."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any, NamedTuple

from streamtext.encoder import graph
from streamtext.errors import ConfigError

log = logging.getLogger("streamtext")

SAFETENSORS = "model.safetensors"
_ONNX = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_SETTINGS = ("config.json", "modules.json", "1_Pooling/config.json")


class ModelFiles(NamedTuple):
    """A model's folder, and the file in it that has the weights."""

    folder: Path
    weights: Path

    @property
    def tokenizer(self) -> Path:
        return self.folder / _TOKENIZER

    def digest(self) -> str:
        with self.weights.open("rb") as file:
            return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def settings(folder: Path, name: str) -> Any:
    """A JSON file's content; empty if the model has no such file."""
    return json.loads((folder / name).read_bytes()) if (folder / name).is_file() else {}


def find(name: str, download: bool) -> ModelFiles:
    """The hub is asked only if it may `download`, and its cache on this machine lacks the model."""
    if Path(name).is_dir():
        folder = Path(name)
    elif (cached := _cached(name)) and _is_complete(cached):
        folder = cached
    elif download:
        folder = _download(name)
    else:
        raise ConfigError(
            f"the encoder {name} is not on this machine; to download it or to give its folder, "
            "name it with --encoder, or as in load(path, encoder=...)"
        )
    weights = _weights(folder)
    if weights is None or not (folder / _TOKENIZER).is_file():
        raise ConfigError(
            f"{name} cannot be an encoder: that needs {_TOKENIZER}, and either {_ONNX[0]} or the "
            f"config.json and {SAFETENSORS} of a BERT or RoBERTa. Pass any other as a function"
        )
    return ModelFiles(folder, weights)


def _candidates(folder: Path) -> tuple[str, ...]:
    return (SAFETENSORS, *_ONNX) if graph.can_assemble(settings(folder, "config.json")) else _ONNX


def _weights(folder: Path) -> Path | None:
    return next((folder / name for name in _candidates(folder) if (folder / name).is_file()), None)


def _is_complete(folder: Path) -> bool:
    return _weights(folder) is not None and (folder / _TOKENIZER).is_file()


def _cached(name: str) -> Path | None:
    import huggingface_hub  # slow to import, and a folder does without it

    try:
        path = huggingface_hub.try_to_load_from_cache(name, _TOKENIZER)
    except ValueError:  # no model on the hub could have this name
        return None
    return Path(path).parent if isinstance(path, str) else None


def _download(name: str) -> Path:
    import huggingface_hub

    log.info("downloading %s from the Hugging Face hub", name)
    try:
        small = [_TOKENIZER, *_SETTINGS]
        folder = Path(huggingface_hub.snapshot_download(name, allow_patterns=small))
        for weights in _candidates(folder):
            if _weights(folder) is None:
                huggingface_hub.snapshot_download(name, allow_patterns=[weights])
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ConfigError(
            f"the encoder {name} is no folder, and cannot be downloaded: {cause}"
        ) from error
    return folder
