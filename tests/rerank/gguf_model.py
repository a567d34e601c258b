"""Writes a BERT cross-encoder as GGUF, for llama-server. llama.cpp's own converter needs PyTorch."""

import json
from pathlib import Path

import gguf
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
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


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
