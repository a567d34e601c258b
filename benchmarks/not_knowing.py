"""How often the built-in chat model's turn is "I don't know", with and without a fact that answers the question.

python -m benchmarks.not_knowing FOLDER

FOLDER holds faq.csv (question, answer) and queries.csv (query, right_question). The small businesses are those of
businesses.yaml.
"""

import argparse
import asyncio
import csv
import os
import tempfile
from contextlib import aclosing
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

import django
import yaml

from benchmarks.built_in_server import built_in_server


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def declined(name, facts, questions):
    """For each question, asked as a spoken turn in a new workspace that holds `facts`, each a title and a text."""
    from calls.assistant.assistant import Assistant
    from calls.record.snapshotting import take_snapshot
    from rerank.knowledge.chunking import chunk_text
    from rerank.knowledge.embedding import embed_pending
    from rerank.knowledge.writing import add_fact
    from voicelab.workspaces.models import Workspace

    workspace = Workspace.objects.create(name=name)
    for title, text in facts:
        for chunk in chunk_text(text):
            add_fact(workspace, chunk, title=title[:200])
    embed_pending(workspace.pk)
    assistant = Assistant(workspace.pk, take_snapshot(workspace), conversation_id=uuid4())

    async def ask(question):
        turn = assistant.begin(question, [], spoken=True, held=True)
        # The choice is made by then, and the model's own words are not needed.
        while "model" not in turn.marks.entered and not turn.task.done():  # noqa: ASYNC110
            await asyncio.sleep(0.002)
        turn.cancel()
        assert turn.retrieval.fallback_reason is None, turn.retrieval.fallback_reason
        return turn.declined

    async def ask_all():
        async with aclosing(assistant):
            return [await ask(question) for question in questions]

    # So that the counts are the same on a busy machine.
    with patch("calls.assistant.turn.lookup.SPOKEN_TIMEOUT_S", 60):
        return asyncio.run(ask_all())


def measure_businesses():
    for part, businesses in yaml.safe_load(Path(__file__).with_name("businesses.yaml").read_text()).items():
        for case in ("answered", "unanswered"):
            said = [
                each
                for name, business in businesses.items()
                for each in declined(f"{name}, {case}", [("", fact) for fact in business["facts"]], business[case])
            ]
            print(f"Small businesses, {part}, {case} by the facts: declined {sum(said)} of {len(said)}", flush=True)


def measure_faq(folder):
    from calls.demo import FACTS

    faq = [(row["question"].strip(), row["answer"]) for row in rows(folder / "faq.csv")]
    queries = rows(folder / "queries.csv")
    questions = [row["query"] for row in queries]
    kept = set(sorted({title for title, _ in faq})[::2])
    on_half = declined("half", [fact for fact in faq if fact[0] in kept], questions)
    is_kept = [row["right_question"].strip() in kept for row in queries]
    results = {
        "Its answer is among the facts": [said for said, has in zip(on_half, is_kept, strict=True) if has],
        "Its answer was removed, and facts on the subject remain": [
            said for said, has in zip(on_half, is_kept, strict=True) if not has
        ],
        "The facts are about another subject": declined("other", [("", fact) for fact in FACTS], questions),
    }
    for case, said in results.items():
        print(f"{case}: declined {sum(said)} of {len(said)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as home, built_in_server() as (http, _):
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        url = str(http.base_url).rstrip("/")
        os.environ.update(VOICELAB_HOME=home, MODEL_SERVER_URL=url, DJANGO_SETTINGS_MODULE="voicelab.settings")
        django.setup()
        from voicelab.runtime.first_run import prepare_home

        prepare_home()
        measure_businesses()
        measure_faq(folder)


if __name__ == "__main__":
    main()
