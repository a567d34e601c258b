"""The built-in reranker, over HTTP, against sentence-transformers' CrossEncoder, in process.

Both score the same 20 candidates for each query, taking turns. FOLDER holds faq.csv (question, answer) and
queries.csv (query, right_question). PEER_PYTHON is an interpreter with sentence-transformers installed.
"""

import argparse
import csv
import json
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np

from benchmarks.built_in_server import built_in_server
from voicelab.modelserver.catalog import DEFAULT_MODELS, MODELS, names_for

CANDIDATES = 20


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def embed(http, texts):
    response = http.post("embeddings", json={"model": DEFAULT_MODELS["embedding"], "input": texts})
    return np.array([item["embedding"] for item in response.raise_for_status().json()["data"]])


def ours(http, request):
    started = time.perf_counter()
    results = http.post("rerank", json=request).raise_for_status().json()["results"]
    return time.perf_counter() - started, [result["index"] for result in results]


def theirs(peer, request):
    print(json.dumps(request), file=peer.stdin, flush=True)
    seconds, scores = json.loads(peer.stdout.readline())
    return seconds, np.argsort(-np.array(scores), kind="stable")


def compare(http, peer, arguments):
    faq = rows(arguments.folder / "faq.csv")
    queries = rows(arguments.folder / "queries.csv")[:: arguments.every]
    passages = [f"{row['question']}\n{row['answer']}" if arguments.answers else row["question"] for row in faq]
    similarities = embed(http, [row["query"] for row in queries]) @ embed(http, passages).T
    sides = {"Voice Lab": (ours, http), "CrossEncoder": (theirs, peer)}
    times, reciprocal_ranks = {side: [] for side in sides}, {side: [] for side in sides}
    for rank, server in sides.values():
        rank(server, {"model": arguments.model, "query": "warm up", "documents": passages[:CANDIDATES]})
    for row, similarity in zip(queries, similarities, strict=True):
        candidates = np.argsort(-similarity)[:CANDIDATES]
        request = {"model": arguments.model, "query": row["query"], "documents": [passages[i] for i in candidates]}
        for side, (rank, server) in sides.items():
            seconds, order = rank(server, request)
            right = [faq[index]["question"].strip() == row["right_question"].strip() for index in candidates[order]]
            times[side].append(1000 * seconds)
            reciprocal_ranks[side].append(1 / (right.index(True) + 1) if any(right) else 0)

    print(f"{arguments.model}, {len(queries)} queries")
    medians = {side: statistics.median(times[side]) for side in sides}
    for side in sides:
        p95, mrr = np.percentile(times[side], 95), statistics.mean(reciprocal_ranks[side])
        print(f"  {side:13} median {medians[side]:6.1f} ms   p95 {p95:6.1f} ms   MRR {mrr:.4f}")
    print(f"  {medians['CrossEncoder'] / medians['Voice Lab']:.1f}x as fast")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("peer_python")
    parser.add_argument("--model", default=DEFAULT_MODELS["rerank"], choices=names_for("rerank"))
    parser.add_argument("--answers", action="store_true", help="passages hold the answer as well as the question")
    parser.add_argument("--every", type=int, default=1, help="use every Nth query")
    parser.add_argument("--peer-batch-size", default="32", help="32 is its default")
    arguments = parser.parse_args()
    script = Path(__file__).with_name("reranker_peer.py")
    command = [arguments.peer_python, script, MODELS[arguments.model].repository, arguments.peer_batch_size]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer,
        built_in_server() as (http, _),
    ):
        compare(http, peer, arguments)


if __name__ == "__main__":
    main()
