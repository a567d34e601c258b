"""Compare: what each listed reranker costs and keeps, in each lane, on the same queries."""
