"""The rotated 8-bit graph against the architecture's plain definition, on a small random model."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models

from voicelab.modelserver.chat.model import LocalChatModel, TextPiece
from voicelab.modelserver.chat.sampling import Sampling
from voicelab.modelserver.conversion import llama
from voicelab.modelserver.runtime import Ticket

WIDTH, HEADS, SHARED_HEADS, HEAD_WIDTH, INNER, VOCABULARY, LAYERS = 256, 4, 2, 64, 256, 128, 2
CONFIG = {
    "hidden_size": WIDTH,
    "intermediate_size": INNER,
    "num_attention_heads": HEADS,
    "num_key_value_heads": SHARED_HEADS,
    "num_hidden_layers": LAYERS,
    "vocab_size": VOCABULARY,
    "max_position_embeddings": 256,
    "rms_norm_eps": 1e-5,
    "rope_theta": 10_000,
}
PROMPT = np.random.default_rng(1).integers(3, VOCABULARY, 150).astype(np.int32)


@pytest.fixture(scope="module")
def weights():
    random = np.random.default_rng(0)
    matrices = {
        "self_attn.q_proj": (WIDTH, WIDTH),
        "self_attn.k_proj": (SHARED_HEADS * HEAD_WIDTH, WIDTH),
        "self_attn.v_proj": (SHARED_HEADS * HEAD_WIDTH, WIDTH),
        "self_attn.o_proj": (WIDTH, WIDTH),
        "mlp.gate_proj": (INNER, WIDTH),
        "mlp.up_proj": (INNER, WIDTH),
        "mlp.down_proj": (WIDTH, INNER),
    }
    tensors = {"embed_tokens": random.normal(0, 0.1, (VOCABULARY, WIDTH)), "norm": random.uniform(0.5, 1.5, WIDTH)}
    for layer in range(LAYERS):
        tensors |= {f"layers.{layer}.{name}": random.normal(0, 1 / 16, shape) for name, shape in matrices.items()}
        for name in ("input_layernorm", "post_attention_layernorm"):
            tensors[f"layers.{layer}.{name}"] = random.uniform(0.5, 1.5, WIDTH)
    return tensors


@pytest.fixture(scope="module")
def folder(weights, tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    tensors = {f"model.{name}.weight": tensor.astype(np.float32) for name, tensor in weights.items()}
    save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(CONFIG))
    words = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", *map(str, range(3, VOCABULARY))]
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}))
    tokenizer.add_special_tokens(words[:3])
    tokenizer.save(str(folder / "tokenizer.json"))
    llama.convert(folder, folder)
    return folder


def reference_logits(weights, tokens):
    def norm(value, name):
        return value / np.sqrt((value**2).mean(-1, keepdims=True) + 1e-5) * weights[name]

    def heads(value):
        split = value.reshape(len(tokens), -1, HEAD_WIDTH).swapaxes(0, 1)
        return np.repeat(split, HEADS // len(split), axis=0)

    def turned(value):
        angles = np.outer(np.arange(len(tokens)), 10_000 ** -(np.arange(0, HEAD_WIDTH, 2) / HEAD_WIDTH))
        pairs = (value[..., : HEAD_WIDTH // 2] + 1j * value[..., HEAD_WIDTH // 2 :]) * np.exp(1j * angles)
        return np.concatenate([pairs.real, pairs.imag], axis=-1)

    hidden = weights["embed_tokens"][tokens]
    for layer in (f"layers.{index}" for index in range(LAYERS)):
        normal = norm(hidden, f"{layer}.input_layernorm")
        query, key, value = (heads(normal @ weights[f"{layer}.self_attn.{part}_proj"].T) for part in "qkv")
        attention = np.tril(np.exp(turned(query) @ turned(key).swapaxes(1, 2) / HEAD_WIDTH**0.5))
        attended = (attention / attention.sum(-1, keepdims=True) @ value).swapaxes(0, 1).reshape(hidden.shape)
        hidden = hidden + attended @ weights[f"{layer}.self_attn.o_proj"].T
        normal = norm(hidden, f"{layer}.post_attention_layernorm")
        gate, up = (normal @ weights[f"{layer}.mlp.{part}_proj"].T for part in ("gate", "up"))
        hidden = hidden + (gate / (1 + np.exp(-gate)) * up) @ weights[f"{layer}.mlp.down_proj"].T
    return norm(hidden[-1], "norm") @ weights["embed_tokens"].T


def logits_after(model, tokens, ticket):
    steps = model.prefill(tokens, ticket)
    while True:
        try:
            next(steps)
        except StopIteration as finished:
            ticket.finished = True
            return finished.value[0]


def test_logits_match_the_definition_cold_and_from_a_shared_prefix(weights, folder):
    model = LocalChatModel(folder)

    for tokens in (PROMPT, np.append(PROMPT[:40], PROMPT[60:90]), PROMPT[:41]):
        expected = reference_logits(weights, tokens)
        error = logits_after(model, tokens, Ticket()) - expected
        assert np.linalg.norm(error) < 0.08 * np.linalg.norm(expected)


def test_an_interrupted_step_is_repeated_and_changes_nothing(folder):
    def reply(interrupting):
        ticket, steps = Ticket(), []
        for step in LocalChatModel(folder).reply(PROMPT, 5, Sampling(temperature=0), (), ticket):
            steps.append(step)
            ticket.interrupt() if interrupting and len(steps) % 2 else ticket.resume()
        return len(steps), "".join(step.text for step in steps if isinstance(step, TextPiece))

    (plain_steps, plain_text), (interrupted_steps, interrupted_text) = reply(False), reply(True)

    assert interrupted_steps > plain_steps
    assert interrupted_text == plain_text != ""
