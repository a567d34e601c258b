"""The admin pages of knowledge, picks and model servers."""

from rerank.admin import knowledge, picks, servers

__all__ = ["knowledge", "picks", "servers"]
