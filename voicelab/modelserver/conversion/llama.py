"""A Llama-style decoder as an ONNX graph that extends a key-value cache in place."""

from pathlib import Path

import numpy as np

from voicelab.modelserver.conversion.checkpoint import Checkpoint, Weights
from voicelab.modelserver.conversion.graph import RUNTIME_DOMAIN, Graph

BLOCK = 64


def convert(source: Path, target: Path) -> None:
    DecoderGraph(Checkpoint(source)).build().save(target / "model.onnx")


class DecoderGraph:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.weights = checkpoint
        self.config = checkpoint.config
        self.head_width = self.config["hidden_size"] // self.config["num_attention_heads"]
        self.graph = Graph()
        self.tokens = self.graph.input("tokens", np.int32, [1, "new"])
        self.last_position = self.graph.input("last_position", np.int32, [1])
        self.length = self.graph.input("length", np.int32, [])
        self.rotary = [self.graph.constant(table) for table in self._rotary_tables()]

    def build(self) -> Graph:
        graph = self.graph
        embeddings = self.weights["model.embed_tokens.weight"]
        hidden = graph.standard("Gather", embeddings.astype(np.float16), self.tokens)
        hidden = graph.standard("Cast", hidden, to=1)
        for index in range(self.config["num_hidden_layers"]):
            hidden = graph.standard("Add", hidden, self._attention(index, hidden))
            hidden = graph.standard("Add", hidden, self._feed_forward(index, hidden))
        last = graph.positions(hidden, -1, self.config["max_position_embeddings"])
        graph.output("logits", self._linear(self._normalise("model.norm", last), embeddings))
        return graph

    def _attention(self, index: int, hidden: str) -> str:
        name = f"model.layers.{index}"
        projection = self.weights.stacked(*(f"{name}.self_attn.{part}_proj.weight" for part in "qkv"))
        shape = [1, self.config["num_key_value_heads"], "capacity", self.head_width]
        attended, keys, values = self.graph.node(
            "GroupQueryAttention",
            self._linear(self._normalise(f"{name}.input_layernorm", hidden), projection),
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
        return self._linear(attended, self.weights[f"{name}.self_attn.o_proj.weight"])

    def _feed_forward(self, index: int, hidden: str) -> str:
        name = f"model.layers.{index}"
        normal = self._normalise(f"{name}.post_attention_layernorm", hidden)
        gate = self._linear(normal, self.weights[f"{name}.mlp.gate_proj.weight"])
        up = self._linear(normal, self.weights[f"{name}.mlp.up_proj.weight"])
        gated = self.graph.standard("Mul", self.graph.fused("QuickGelu", gate, alpha=1.0), up)
        return self._linear(gated, self.weights[f"{name}.mlp.down_proj.weight"])

    def _normalise(self, name: str, value: str) -> str:
        gain = self.weights[f"{name}.weight"]
        return self.graph.standard("SimplifiedLayerNormalization", value, gain, epsilon=self.config["rms_norm_eps"])

    def _linear(self, value: str, weight: Weights) -> str:
        rows, columns = weight.shape
        blocks = weight.reshape(rows, -1, BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        rounded = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        return self.graph.fused(
            "MatMulNBits", value, rounded, scales, K=columns, N=rows, bits=8, block_size=BLOCK, accuracy_level=4
        )

    def _rotary_tables(self) -> tuple[Weights, Weights]:
        frequencies = self.config["rope_theta"] ** -(np.arange(0, self.head_width, 2) / self.head_width)
        angles = np.outer(np.arange(self.config["max_position_embeddings"]), frequencies)
        return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
