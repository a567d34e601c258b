"""sentence-transformers' side of reranker_speed.py: one JSON request a line in, its time and scores out."""

import json
import sys
import time

from sentence_transformers import CrossEncoder

model = CrossEncoder(sys.argv[1], device="cpu")
for line in sys.stdin:
    request = json.loads(line)
    pairs = [(request["query"], document) for document in request["documents"]]
    started = time.perf_counter()
    scores = model.predict(pairs, batch_size=int(sys.argv[2]), show_progress_bar=False)
    print(json.dumps([time.perf_counter() - started, scores.tolist()]), flush=True)
