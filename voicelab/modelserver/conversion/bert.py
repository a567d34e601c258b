"""A BERT cross-encoder as an ONNX graph that scores one unpadded query and passage."""

from pathlib import Path

import numpy as np

from voicelab.modelserver.conversion.checkpoint import Checkpoint
from voicelab.modelserver.conversion.graph import RUNTIME_DOMAIN, Graph


def convert(source: Path, target: Path) -> None:
    CrossEncoderGraph(Checkpoint(source)).build().save(target / "model.onnx")


class CrossEncoderGraph:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.weights = checkpoint
        self.config = checkpoint.config
        self.graph = Graph()

    def build(self) -> Graph:
        hidden = self._embed()
        layers = self.config["num_hidden_layers"]
        for index in range(layers):
            # The score reads only the first position, so the last layer computes no other.
            queries = self.graph.positions(hidden, 0, 1) if index == layers - 1 else hidden
            hidden = self._layer(f"bert.encoder.layer.{index}", queries, hidden)
        pooled = self.graph.standard("Tanh", self._exact_linear("bert.pooler.dense", hidden))
        self.graph.output("logit", self._exact_linear("classifier", pooled))
        return self.graph

    def _embed(self) -> str:
        tables = ("word_embeddings", "position_embeddings", "token_type_embeddings", "LayerNorm")
        return self.graph.node(
            "EmbedLayerNormalization",
            self.graph.input("input_ids", np.int32, [1, "tokens"]),
            self.graph.input("token_type_ids", np.int32, [1, "tokens"]),
            *(self.weights[f"bert.embeddings.{table}.weight"] for table in tables),
            self.weights["bert.embeddings.LayerNorm.bias"],
            outputs=2,
            domain=RUNTIME_DOMAIN,
            epsilon=self.config["layer_norm_eps"],
        )[0]

    def _layer(self, name: str, queries: str, hidden: str) -> str:
        attended = self.graph.fused(
            "MultiHeadAttention",
            self._linear(f"{name}.attention.self.query", queries),
            self._linear(f"{name}.attention.self.key", hidden),
            self._linear(f"{name}.attention.self.value", hidden),
            num_heads=self.config["num_attention_heads"],
        )
        mixed = self._add_and_normalise(f"{name}.attention.output", attended, queries)
        widened = self.graph.fused("Gelu", self._linear(f"{name}.intermediate.dense", mixed))
        return self._add_and_normalise(f"{name}.output", widened, mixed)

    def _add_and_normalise(self, name: str, value: str, residual: str) -> str:
        return self.graph.fused(
            "SkipLayerNormalization",
            self._linear(f"{name}.dense", value),
            residual,
            self.weights[f"{name}.LayerNorm.weight"],
            self.weights[f"{name}.LayerNorm.bias"],
            epsilon=self.config["layer_norm_eps"],
        )

    def _linear(self, name: str, value: str) -> str:
        return self.graph.integer_linear(value, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _exact_linear(self, name: str, value: str) -> str:
        product = self.graph.standard("MatMul", value, self.weights[f"{name}.weight"].T)
        return self.graph.standard("Add", product, self.weights[f"{name}.bias"])
