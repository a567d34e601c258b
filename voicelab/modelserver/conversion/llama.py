"""A Llama-style decoder as an ONNX graph that extends a key-value cache in place.

Plain 8-bit multiplication reads a prompt twice as fast as the block-wise kind, but a few huge activations would
leave the rest no precision. So the model is rotated first, as in QuaRot (Ashkboos et al., 2024): multiplying
activations by an orthogonal matrix, and the next weights by the same one, changes no result and spreads the outliers.
"""

from pathlib import Path

import numpy as np
from onnx import TensorProto
from scipy.linalg import hadamard

from voicelab.modelserver.conversion.checkpoint import Checkpoint, Weights
from voicelab.modelserver.conversion.graph import RUNTIME_DOMAIN, Graph, integers

LOGIT_BLOCK = 64
FEED_FORWARD_BLOCK = 128


def convert(source: Path, target: Path) -> None:
    DecoderGraph(Checkpoint(source)).build().save(target / "model.onnx")


class DecoderGraph:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.weights = checkpoint
        self.config = checkpoint.config
        self.head_width = self.config["hidden_size"] // self.config["num_attention_heads"]
        self.rotation = _random_rotation(self.config["hidden_size"])
        self.graph = Graph()
        self.tokens = self.graph.input("tokens", np.int32, [1, "new"])
        self.last_position = self.graph.input("last_position", np.int32, [1])
        self.length = self.graph.input("length", np.int32, [])
        self.rotary = [self.graph.constant(table) for table in self._rotary_tables()]

    def build(self) -> Graph:
        graph = self.graph
        embeddings = self.weights["model.embed_tokens.weight"]
        hidden = graph.standard("Gather", (embeddings @ self.rotation).astype(np.float16), self.tokens)
        hidden = graph.standard("Cast", hidden, to=TensorProto.FLOAT)
        for index in range(self.config["num_hidden_layers"]):
            hidden = graph.standard("Add", hidden, self._attention(index, hidden))
            hidden = graph.standard("Add", hidden, self._feed_forward(index, hidden))
        last = graph.positions(hidden, -1, self.config["max_position_embeddings"])
        unrotated = graph.standard("MatMul", self._normalise(last), self.rotation.T * self.weights["model.norm.weight"])
        graph.output("logits", self._blockwise_linear(unrotated, embeddings))
        return graph

    def _attention(self, index: int, hidden: str) -> str:
        name = f"model.layers.{index}"
        query, key, value, output = (self.weights[f"{name}.self_attn.{part}_proj.weight"] for part in "qkvo")
        projection = np.concatenate([query, key, _rotate_blocks(value.T, self.head_width).T])
        shape = [1, self.config["num_key_value_heads"], "capacity", self.head_width]
        attended, keys, values = self.graph.node(
            "GroupQueryAttention",
            self._read(self._normalise(hidden), f"{name}.input_layernorm", projection),
            "",
            "",
            self.graph.input(f"past.{2 * index}", np.float32, shape),
            self.graph.input(f"past.{2 * index + 1}", np.float32, shape),
            self.last_position,
            self.length,
            *self.rotary,
            outputs=3,
            domain=RUNTIME_DOMAIN,
            num_heads=self.config["num_attention_heads"],
            kv_num_heads=self.config["num_key_value_heads"],
            do_rotary=1,
        )
        self.graph.output(f"present.{2 * index}", keys)
        self.graph.output(f"present.{2 * index + 1}", values)
        return self._write(attended, _rotate_blocks(output, self.head_width))

    def _feed_forward(self, index: int, hidden: str) -> str:
        name, graph = f"model.layers.{index}", self.graph
        normal, norm = self._normalise(hidden), f"{name}.post_attention_layernorm"
        gate = self._read(normal, norm, self.weights[f"{name}.mlp.gate_proj.weight"])
        up = self._read(normal, norm, self.weights[f"{name}.mlp.up_proj.weight"])
        gated = graph.standard("Mul", graph.fused("QuickGelu", gate, alpha=1.0), up)
        # This rotation follows a non-linearity, so it cannot be folded into the weights before it.
        blocks = graph.standard("Reshape", gated, integers(-1, FEED_FORWARD_BLOCK))
        rotated = graph.standard("MatMul", blocks, _hadamard(FEED_FORWARD_BLOCK))
        rotated = graph.standard("Reshape", rotated, integers(1, -1, self.config["intermediate_size"]))
        return self._write(rotated, _rotate_blocks(self.weights[f"{name}.mlp.down_proj.weight"], FEED_FORWARD_BLOCK))

    def _normalise(self, value: str) -> str:
        """Without its gain, which `_read` applies, the norm is the same in any rotation."""
        gain = np.ones(self.config["hidden_size"], np.float32)
        return self.graph.standard("SimplifiedLayerNormalization", value, gain, epsilon=self.config["rms_norm_eps"])

    def _read(self, normal: str, norm: str, weight: Weights) -> str:
        """A projection out of the rotated residual stream."""
        return self.graph.integer_linear(normal, (weight * self.weights[f"{norm}.weight"]) @ self.rotation)

    def _write(self, value: str, weight: Weights) -> str:
        """A projection into the rotated residual stream. Tokens differ widely in size, so each is scaled apart."""
        graph = self.graph
        size = graph.standard("ReduceMax", graph.standard("Abs", value), integers(-1))
        product = graph.integer_linear(graph.standard("Div", value, size), self.rotation.T @ weight)
        return graph.standard("Mul", product, size)

    def _blockwise_linear(self, value: str, weight: Weights) -> str:
        rows, columns = weight.shape
        blocks = weight.reshape(rows, -1, LOGIT_BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        rounded = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        return self.graph.fused(
            "MatMulNBits", value, rounded, scales, K=columns, N=rows, bits=8, block_size=LOGIT_BLOCK, accuracy_level=4
        )

    def _rotary_tables(self) -> tuple[Weights, Weights]:
        frequencies = self.config["rope_theta"] ** -(np.arange(0, self.head_width, 2) / self.head_width)
        angles = np.outer(np.arange(self.config["max_position_embeddings"]), frequencies)
        return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)


def _random_rotation(size: int) -> Weights:
    return np.linalg.qr(np.random.default_rng(0).standard_normal((size, size)))[0].astype(np.float32)


def _hadamard(size: int) -> Weights:
    return np.asarray(hadamard(size) / np.sqrt(size), np.float32)


def _rotate_blocks(weight: Weights, size: int) -> Weights:
    return (weight.reshape(-1, size) @ _hadamard(size)).reshape(weight.shape)
