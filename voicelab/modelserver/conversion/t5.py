"""Flan-T5 as a CTranslate2 model."""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerSpec
from tokenizers import Tokenizer

from voicelab.modelserver.conversion.checkpoint import Checkpoint


def convert(source: Path, target: Path) -> None:
    weights = Checkpoint(source)
    config = weights.config
    spec = TransformerSpec.from_config(
        (config["num_layers"], config["num_decoder_layers"]),
        config["num_heads"],
        activation=Activation.GELUTanh,
        ffn_glu=True,
        relative_attention_bias=True,
        rms_norm=True,
    )
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = weights["shared.weight"]
    spec.decoder.projection.weight = weights["lm_head.weight"]
    _fill_stack(spec.encoder, weights, "encoder")
    _fill_stack(spec.decoder, weights, "decoder")

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    vocabulary = [tokenizer.id_to_token(index) or f"<unused{index}>" for index in range(config["vocab_size"])]
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    spec.config.bos_token = spec.config.decoder_start_token = vocabulary[config["decoder_start_token_id"]]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))


def _fill_stack(stack: Any, weights: Checkpoint, name: str) -> None:
    stack.scale_embeddings = False
    stack.layer_norm.gamma = weights[f"{name}.final_layer_norm.weight"]
    # Every layer uses the first one's.
    position_bias = weights[f"{name}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    for index, layer in enumerate(stack.layer):
        block, is_decoder = f"{name}.block.{index}.layer", hasattr(layer, "attention")
        _fill_attention(layer.self_attention, weights, f"{block}.0", "SelfAttention", ("qkv", "o"))
        layer.self_attention.relative_attention_bias = position_bias
        layer.self_attention.relative_attention_max_distance = np.int32(
            weights.config["relative_attention_max_distance"]
        )
        if is_decoder:
            _fill_attention(layer.attention, weights, f"{block}.1", "EncDecAttention", ("q", "kv", "o"))
        ffn = f"{block}.{1 + is_decoder}"
        layer.ffn.layer_norm.gamma = weights[f"{ffn}.layer_norm.weight"]
        layer.ffn.linear_0.weight = weights[f"{ffn}.DenseReluDense.wi_0.weight"]
        layer.ffn.linear_0_noact.weight = weights[f"{ffn}.DenseReluDense.wi_1.weight"]
        layer.ffn.linear_1.weight = weights[f"{ffn}.DenseReluDense.wo.weight"]


def _fill_attention(attention: Any, weights: Checkpoint, name: str, kind: str, groups: tuple[str, ...]) -> None:
    """`groups` says which projections CTranslate2 keeps fused in each of its linear layers."""
    attention.queries_scale = 1.0
    attention.layer_norm.gamma = weights[f"{name}.layer_norm.weight"]
    for linear, group in zip(attention.linear, groups, strict=True):
        linear.weight = weights.stacked(*(f"{name}.{kind}.{part}.weight" for part in group))
