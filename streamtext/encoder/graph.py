"""Puts together an ONNX graph, with 8-bit weights, from a BERT-like model's safetensors file.

Few models come with an ONNX file, and exporting one needs torch. The graph reads one text, so it
has no padding and no mask. Its input is the sum of the token's and the position's embeddings.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from streamtext.encoder.arrays import Array

_RUNTIME = "com.microsoft"  # ONNX Runtime's fused operators
# Seven bits: on a CPU without VNNI, sums of products of full bytes overflow.
_LARGEST_WEIGHT = 63
_GELU_FLOOR = 0.2  # GELU is always above minus this


class Network(NamedTuple):
    """A serialised graph, and the embeddings from which its input is made."""

    graph: bytes
    tokens: Array
    positions: Array


def can_assemble(config: Mapping[str, Any]) -> bool:
    """These families differ only in where their positions start."""
    return (
        config.get("model_type") in ("bert", "roberta", "xlm-roberta", "camembert")
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def assemble(path: Path, config: Mapping[str, Any]) -> Network:
    with safe_open(path, "np") as file:
        graph = _Graph(file, config)
        first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        positions = graph.weights("embeddings.position_embeddings.weight")[first:]
        positions = positions + graph.weights("embeddings.token_type_embeddings.weight")[0]
        tokens = graph.weights("embeddings.word_embeddings.weight").astype(np.float16)
        return Network(graph.serialised(), tokens, positions)


class _Graph:
    """The operators and constants so far."""

    def __init__(self, file: Any, config: Mapping[str, Any]) -> None:
        self._file, self._config = file, config
        # A model that was saved with a task's head has its own name in front.
        keys = file.keys()
        self._stored = {key.removeprefix("bert.").removeprefix("roberta."): key for key in keys}
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def weights(self, name: str) -> Array:
        if name not in self._stored:  # as the first BERT models spell it
            name = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
        return np.asarray(self._file.get_tensor(self._stored[name]), np.float32)

    def serialised(self) -> bytes:
        hidden = self._normalised("embedded", "embeddings.LayerNorm")
        for layer in range(self._config["num_hidden_layers"]):
            hidden = self._layer(hidden, f"encoder.layer.{layer}")
        shape: list[int | str] = [1, "tokens", self._config["hidden_size"]]
        source, result = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
            for name in ("embedded", hidden)
        )
        graph = helper.make_graph(self._nodes, "encoder", [source], [result], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()
        )

    def _layer(self, hidden: str, name: str) -> str:
        roles = ("query", "key", "value")
        parts = [self._dense(hidden, f"{name}.attention.self.{role}") for role in roles]
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", parts, _RUNTIME, num_heads=heads)
        total = self._node("Add", [self._dense(attended, f"{name}.attention.output.dense"), hidden])
        hidden = self._normalised(total, f"{name}.attention.output.LayerNorm")
        wide = self._node("Gelu", [self._dense(hidden, f"{name}.intermediate.dense")], _RUNTIME)
        total = self._node("Add", [self._dense_by_token(wide, f"{name}.output.dense"), hidden])
        return self._normalised(total, f"{name}.output.LayerNorm")

    def _normalised(self, source: str, name: str) -> str:
        inputs = [source, self.weights(f"{name}.weight"), self.weights(f"{name}.bias")]
        return self._node("LayerNormalization", inputs, epsilon=self._config["layer_norm_eps"])

    def _dense(self, source: str, name: str) -> str:
        inputs = [source, *self._rounded(name), "", self.weights(f"{name}.bias")]
        return self._node("DynamicQuantizeMatMul", inputs, _RUNTIME)

    def _dense_by_token(self, source: str, name: str) -> str:
        """Scales each token first. A few have huge values, which would round the rest to zero."""
        largest = self._node("ReduceMax", [source], axes=[-1])
        scale = self._node("Add", [largest, np.array(_GELU_FLOOR, np.float32)])
        inputs = [self._node("Div", [source, scale]), *self._rounded(name)]
        product = self._node("Mul", [self._node("DynamicQuantizeMatMul", inputs, _RUNTIME), scale])
        return self._node("Add", [product, self.weights(f"{name}.bias")])

    def _rounded(self, name: str) -> tuple[Array, Array]:
        """A matrix as small integers, and each column's scale."""
        matrix = self.weights(f"{name}.weight").T
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _LARGEST_WEIGHT
        return np.rint(matrix / scales).astype(np.int8), scales

    def _node(self, operator: str, inputs: list[Any], domain: str = "", **attributes: Any) -> str:
        """Add an operator, whose inputs are names or arrays. Returns its output's name."""
        output = f"node{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name
