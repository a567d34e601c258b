"""Against a real llama-server, as a single model and as a router."""

import shutil
import subprocess
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest
from django.core.exceptions import ValidationError

from calls.record.events import AgentSaid, Notice
from rerank.knowledge.embedding import embed_pending
from rerank.knowledge.writing import add_fact
from rerank.retrieval.picks import VOICE, change_picks, list_choices
from tests.rerank.gguf_model import write_chat_gguf, write_gguf
from tests.support.lockstep import lockstep_call, say
from tests.support.servers import answers
from tests.support.waiting import wait_until
from voicelab.inference.servers import endpoints_for
from voicelab.inference.trials import CONVERSATION, try_connection
from voicelab.modelserver.catalog import MODELS
from voicelab.web.network import LOOPBACK, free_port

QUESTION = "How many people live in Berlin?"
ANSWER = "Berlin has a population of 3,520,031 registered inhabitants."
# Far more tokens than the 512 that llama-server takes at once.
LONG_FACT = "1 2 3 4 5 " * 190
FACTS = ["Parcels are sent by post.", ANSWER, "The museum is closed on Mondays.", LONG_FACT]
# The rule of Gemma 3's template.
ALTERNATING_TEMPLATE = """{% for message in messages if message.role != 'system' %}
{% if (message.role == 'user') != (loop.index0 is even) %}{{ raise_exception('Roles must alternate') }}{% endif %}
<{{ message.role }}>{{ message.content }}</s>{% endfor %}{% if add_generation_prompt %}<assistant>{% endif %}"""


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    if not shutil.which("llama-server"):
        pytest.skip("llama-server is not on PATH; conda-forge's llama.cpp has it")
    return write_gguf(MODELS["ms-marco-TinyBERT-L2-v2"].repository, tmp_path_factory.mktemp("llama") / "tiny.gguf")


@contextmanager
def llama_server(model_file, *arguments):
    port = free_port()
    process = psutil.Popen(
        [
            shutil.which("llama-server"),
            "--host",
            LOOPBACK,
            "--port",
            str(port),
            "--threads",
            "1",
            "--offline",
            *arguments,
        ],
        # An empty home, so that a router finds no models but ours.
        env={"HOME": str(model_file.parent)},
        stdout=subprocess.DEVNULL,
    )
    address = f"http://{LOOPBACK}:{port}"
    try:
        wait_until(lambda: process.poll() is not None or answers(f"{address}/health"), "llama-server")
        assert process.poll() is None, "llama-server stopped as it started"
        yield address
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in [*process.children(recursive=True), process]:
                member.kill()
        process.wait()


def test_a_single_server_reranks_and_its_leniency_with_names_is_not_trusted(model_file, turns, workspace, server, use):
    for text in FACTS:
        add_fact(workspace, text)
    with llama_server(model_file, "--model", model_file, "--reranking") as address:
        use("rerank", "llama_server", address, "tiny.gguf")
        body = {"model": "invented", "query": QUESTION, "documents": [ANSWER]}
        assert httpx.post(f"{address}/v1/rerank", json=body, trust_env=False).is_success

        with pytest.raises(ValidationError, match=r"It lists: tiny\.gguf"):
            change_picks(workspace.pk, {VOICE: "invented"})
        assert "no longer lists it" in turns.ask(QUESTION, reranker="invented").fallback_reason
        found = turns.ask(QUESTION, reranker="tiny.gguf", limit=1)

    assert (found.facts, found.fallback_reason) == ((ANSWER,), None)


def test_a_single_server_started_without_reranking_says_so(model_file, workspace, use):
    with llama_server(model_file, "--model", model_file, "--embeddings", "--pooling", "mean") as address:
        use("rerank", "llama_server", address, "tiny.gguf")
        choices = list_choices(workspace.pk)

    assert choices.names == ()
    assert "--reranking" in choices.problem


def test_a_router_embeds_with_one_model_and_reranks_with_another(model_file, turns, workspace, use):
    presets = model_file.with_name("presets.ini")
    presets.write_text(
        f"[ranker]\nmodel = {model_file}\nreranking = true\n"
        f"[embedder]\nmodel = {model_file}\nembeddings = true\npooling = mean\n"
    )
    for text in FACTS:
        add_fact(workspace, text)
    with llama_server(model_file, "--models-preset", presets) as address:
        use("embedding", "llama_server", address, "embedder")
        use("rerank", "llama_server", address, "ranker")

        assert list_choices(workspace.pk).names == ("ranker",)
        assert try_connection(endpoints_for(workspace.pk).rerank, "rerank").ok
        assert embed_pending(workspace.pk) == len(FACTS)
        found = turns.ask(QUESTION, reranker="ranker", limit=1)
        vanished = turns.ask(QUESTION, reranker="invented")

    assert (found.facts, found.fallback_reason) == ((ANSWER,), None)
    assert "Embedding order was used" in vanished.fallback_reason


def test_a_call_with_a_greeting_is_held_under_a_template_that_wants_the_user_first(
    model_file, model_server, transactional_db, workspace, use
):
    chat_file = write_chat_gguf(model_file.with_name("chat.gguf"), ALTERNATING_TEMPLATE)
    with llama_server(chat_file, "--model", chat_file, "--jinja") as address:
        use("chat", "llama_server", address, "chat.gguf")
        as_it_was_said = httpx.post(f"{address}/v1/chat/completions", json={"messages": CONVERSATION}, trust_env=False)
        assert "Roles must alternate" in as_it_was_said.text
        assert httpx.post(f"{address}/v1/audio/speech", json={}, trust_env=False).status_code == 404

        assert try_connection(endpoints_for(workspace.pk).chat, "chat").ok
        tape = lockstep_call(workspace, say("Are you open today?"), greeting="Welcome.", max_reply_tokens=2)

    assert [said.text for said in tape.of(AgentSaid)] == ["Welcome.", "hello hello"]
    assert tape.of(Notice) == []
