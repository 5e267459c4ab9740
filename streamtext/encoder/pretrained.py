"""Runs a pretrained model on ONNX Runtime."""

import html
import re
from functools import lru_cache

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from streamtext.encoder import files, graph
from streamtext.encoder.arrays import Array
from streamtext.errors import ConfigError

MAX_TOKENS = 128
_MAX_CHARACTERS = 30 * MAX_TOKENS  # so that a long text is not tokenized only to be cut
_LINK = re.compile(r"https?://\S+|\bwww\.\S+")
_MENTION = re.compile(r"(?<!\w)@\w+")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_MODULES = ("Transformer", "Pooling", "Normalize")  # those of sentence-transformers that we have
_POOLINGS = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}


def prepared(text: str) -> str:
    """A text as the model reads it: without escapes, or the noise of links and user names."""
    text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text[:_MAX_CHARACTERS])
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _MENTION.sub("@user", _LINK.sub("http", html.unescape(text)))


class Pretrained:
    """Reads one text at a time: with 8-bit arithmetic, a vector would depend on its batch."""

    def __init__(self, found: files.ModelFiles) -> None:
        self.digest = found.digest()
        self._pooling = _pooling(found)
        self._tokenizer = Tokenizer.from_file(str(found.tokenizer)).compile()
        self._embeddings: tuple[Array, Array] | None = None
        model: str | bytes = str(found.weights)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # threads do more by each taking a text
        if found.weights.name == files.SAFETENSORS:
            network = graph.assemble(found.weights, files.settings(found.folder, "config.json"))
            model, self._embeddings = network.graph, (network.tokens, network.positions)
            # The higher levels fuse each sum and normalisation into one slower operator.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._output = [self._session.get_outputs()[0].name]
        self.dimensions = len(self.vector("text"))

    def vector(self, text: str) -> Array:
        encoding = self._tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS))
        tokens: Array = self._session.run(self._output, self._inputs(np.array(encoding.ids)))[0][0]
        if tokens.ndim != 2:
            raise ValueError("its first output is not a vector for each token")
        pooled: Array = tokens[0] if self._pooling == "cls" else tokens.mean(axis=0)
        return pooled

    def _inputs(self, ids: Array) -> dict[str, Array]:
        if self._embeddings is not None:
            tokens, positions = self._embeddings
            return {"embedded": (tokens[ids] + positions[: len(ids)])[None]}
        row = ids.astype(np.int64)[None]
        usual = {"input_ids": row, "attention_mask": row * 0 + 1, "token_type_ids": row * 0}
        return {each.name: usual[each.name] for each in self._session.get_inputs()}


def _pooling(found: files.ModelFiles) -> str:
    """How the tokens' vectors become the text's, as sentence-transformers' files say."""
    for module in files.settings(found.folder, "modules.json"):
        if not module["type"].endswith(_MODULES):
            raise ValueError(f"it has a {module['type']} module")
    settings = files.settings(found.folder, "1_Pooling/config.json")
    chosen = [key for key, value in settings.items() if key.startswith("pooling_mode") and value]
    modes = [_POOLINGS.get(key, settings[key]) for key in chosen] or ["mean"]
    if modes not in (["mean"], ["cls"]):
        raise ValueError("it pools neither by the mean nor by the first token")
    return str(modes[0])


def load(name: str, download: bool) -> Pretrained:
    """Models that name the same files share one copy of them."""
    try:
        found = files.find(name, download)
        status = found.weights.stat()
        return _load(found, status.st_ino, status.st_size, status.st_ctime_ns)
    except ConfigError:
        raise
    except Exception as error:  # the libraries' errors have no other base
        raise ConfigError(f"the encoder {name} cannot be used: {error!r:.300}") from error


@lru_cache(maxsize=2)
def _load(found: files.ModelFiles, *_version: int) -> Pretrained:
    return Pretrained(found)
