"""Talking to model servers: what each kind lists, and how it embeds and reranks. Nothing here touches the database."""

ROLES = ("chat", "transcription", "speech", "embedding", "rerank")
BUILT_IN = "builtin"
DIALECT_LABELS = {
    BUILT_IN: "The built-in server",
    "llama_server": "llama-server (single model or router)",
    "vllm": "vLLM",
    "infinity": "Infinity",
    "tei": "Text Embeddings Inference (TEI)",
    "omlx": "oMLX",
    "cohere": "Cohere",
    "jina": "Jina",
    "ollama": "Ollama",
    "lm_studio": "LM Studio",
    "openai": "Another server with OpenAI's API or the Cohere/Jina rerank shape",
}
