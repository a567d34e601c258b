from rerank.admin import knowledge, picks, servers

__all__ = ["knowledge", "picks", "servers"]
