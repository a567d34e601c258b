"""Writes models as GGUF, for llama-server. llama.cpp's own converter needs PyTorch."""

import json
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

HEAD = {"pooler.dense": "cls", "classifier": "cls.output"}


def write_gguf(repository, path):
    def fetched(name):
        return Path(hf_hub_download(repository, name))

    config = json.loads(fetched("config.json").read_text())
    writer = gguf.GGUFWriter(path, "bert")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_token_type_count(config["type_vocab_size"])
    _add_vocabulary(writer, json.loads(fetched("tokenizer.json").read_text(encoding="utf-8"))["model"]["vocab"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, tensor in load_file(fetched("model.safetensors")).items():
        layer, _, part = name.removeprefix("bert.").rpartition(".")
        if part in ("weight", "bias"):
            writer.add_tensor(f"{HEAD.get(layer) or names.get_name(layer)}.{part}", tensor.astype("float32"))
    return _written(writer, path)


def _add_vocabulary(writer, vocabulary):
    def spelled(token):
        # llama.cpp marks the start of a word, where WordPiece marks its continuation.
        return token if token.startswith("[") and token.endswith("]") else f"▁{token}".removeprefix("▁##")

    writer.add_tokenizer_model("bert")
    writer.add_token_list([spelled(token) for token in sorted(vocabulary, key=vocabulary.get)])
    writer.add_bos_token_id(vocabulary["[CLS]"])
    writer.add_eos_token_id(vocabulary["[SEP]"])
    writer.add_sep_token_id(vocabulary["[SEP]"])
    writer.add_unk_token_id(vocabulary["[UNK]"])
    writer.add_pad_token_id(vocabulary["[PAD]"])
    writer.add_add_eos_token(True)


def write_chat_gguf(path, template):
    """A Llama that says "hello" whatever it is asked, under the given chat template."""
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁hello"]
    kinds = gguf.TokenType
    writer, width = gguf.GGUFWriter(path, "llama"), 64
    writer.add_block_count(1)
    writer.add_context_length(8192)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(width)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_scores([0.0] * len(tokens))
    writer.add_token_types([kinds.UNKNOWN, kinds.CONTROL, kinds.CONTROL, *[kinds.BYTE] * 256, kinds.NORMAL])
    writer.add_chat_template(template)
    output = np.zeros((len(tokens), width), np.float32)
    output[-1] = 1
    writer.add_tensor("output.weight", output)
    writer.add_tensor("token_embd.weight", np.ones_like(output))
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(width, np.float32))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        writer.add_tensor(f"blk.0.{name}.weight", np.zeros((width, width), np.float32))
    return _written(writer, path)


def _written(writer, path):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
