"""Whisper as a CTranslate2 model."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import StorageView, models
from ctranslate2.specs import WhisperSpec
from faster_whisper.feature_extractor import FeatureExtractor
from tokenizers import Tokenizer

from voicelab.modelserver.conversion.checkpoint import Checkpoint

CLOSING_FRAMES = 300


def convert(source: Path, target: Path) -> None:
    weights = Checkpoint(source)
    config = weights.config
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _fill_stack(spec.encoder, weights, "model.encoder")
    _fill(spec.encoder.conv1, weights, "model.encoder.conv1")
    _fill(spec.encoder.conv2, weights, "model.encoder.conv2")
    _fill_stack(spec.decoder, weights, "model.decoder")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["model.decoder.embed_tokens.weight"]

    generation = json.loads((source / "generation_config.json").read_bytes())
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    spec.register_vocabulary([tokenizer.id_to_token(index) for index in range(config["vocab_size"])])
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    _save_closing_frames(target)


def _save_closing_frames(folder: Path) -> None:
    """The encoder's output for the silent end of a full window, which tells the decoder that the audio is over."""
    spectrogram = FeatureExtractor()
    window = np.zeros(spectrogram.n_samples, np.float32)
    # The level of silence in a spectrogram is set by its loudest part, so open with noise as loud as speech.
    opening = 2 * spectrogram.sampling_rate
    window[:opening] = np.random.default_rng(0).normal(0, 0.05, opening)
    features = np.ascontiguousarray(spectrogram(window, padding=0)[None], np.float32)
    encoded = models.Whisper(str(folder), compute_type="int8").encode(StorageView.from_array(features))
    np.save(folder / "closing.npy", np.array(encoded)[:, -CLOSING_FRAMES:])


def _fill_stack(stack: Any, weights: Checkpoint, name: str) -> None:
    stack.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
    _fill_norm(stack.layer_norm, weights, f"{name}.layer_norm")
    for index, layer in enumerate(stack.layer):
        prefix = f"{name}.layers.{index}"
        _fill_attention(layer.self_attention, weights, f"{prefix}.self_attn", ("qkv", "o"))
        if hasattr(layer, "attention"):
            _fill_attention(layer.attention, weights, f"{prefix}.encoder_attn", ("q", "kv", "o"))
        _fill_norm(layer.ffn.layer_norm, weights, f"{prefix}.final_layer_norm")
        _fill(layer.ffn.linear_0, weights, f"{prefix}.fc1")
        _fill(layer.ffn.linear_1, weights, f"{prefix}.fc2")


def _fill_attention(attention: Any, weights: Checkpoint, name: str, groups: tuple[str, ...]) -> None:
    """`groups` says which projections CTranslate2 keeps fused in each of its linear layers."""
    _fill_norm(attention.layer_norm, weights, f"{name}_layer_norm")
    projections = {"q": f"{name}.q_proj", "k": f"{name}.k_proj", "v": f"{name}.v_proj", "o": f"{name}.out_proj"}
    biases = {part: weights[f"{projections[part]}.bias"] for part in "qvo"}
    biases["k"] = np.zeros_like(biases["q"])
    for linear, group in zip(attention.linear, groups, strict=True):
        linear.weight = weights.stacked(*(f"{projections[part]}.weight" for part in group))
        linear.bias = np.concatenate([biases[part] for part in group])


def _fill(layer: Any, weights: Checkpoint, name: str) -> None:
    layer.weight, layer.bias = weights[f"{name}.weight"], weights[f"{name}.bias"]


def _fill_norm(norm: Any, weights: Checkpoint, name: str) -> None:
    norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
