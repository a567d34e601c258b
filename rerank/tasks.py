from rerank.compare import running
from rerank.knowledge import embedding
from rerank.knowledge.space import queue_embedding
from voicelab.runtime.celery import app

SWEEP_EVERY_S = 30


@app.task
def embed_workspace(workspace_id: int) -> None:
    embedding.work_a_shift(workspace_id)


@app.task
def compare_rerankers(comparison_id: int) -> None:
    running.run_comparison(comparison_id)


@app.task
def sweep() -> None:
    """Make up for lost messages, killed workers and servers that were away."""
    for workspace_id in embedding.workspaces_with_pending():
        queue_embedding(workspace_id)
    running.sweep_comparisons()


app.add_periodic_task(SWEEP_EVERY_S, sweep.s(), name="rerank.sweep", expires=SWEEP_EVERY_S)
