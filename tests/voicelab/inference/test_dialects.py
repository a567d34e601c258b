import numpy as np
import pytest

from tests.rerank import stand_ins
from voicelab.inference.dialects import DIALECT_LABELS
from voicelab.inference.dialects.kinds import DIALECTS
from voicelab.inference.faults import Refused, Unreachable
from voicelab.inference.listing import list_models
from voicelab.inference.models import ModelServer
from voicelab.inference.servers import endpoint_of

RERANKER, EMBEDDER = "careful-reranker", "counting-embeddings"
SINGLE_MODEL = (stand_ins.LlamaSingle, stand_ins.Tei)
RERANKING = [
    *SINGLE_MODEL,
    stand_ins.StandIn,
    stand_ins.LlamaRouter,
    stand_ins.Vllm,
    stand_ins.Infinity,
    stand_ins.Omlx,
    stand_ins.Cohere,
    stand_ins.Jina,
]
EMBEDDING = [kind for kind in RERANKING if kind is not stand_ins.Cohere] + [stand_ins.Ollama, stand_ins.LmStudio]


def endpoint(server, *, dialect=None, key=""):
    return endpoint_of(ModelServer(dialect=dialect or server.dialect, address=server.address, api_key=key))


def test_every_named_kind_has_a_client_and_a_stand_in():
    assert DIALECTS.keys() == DIALECT_LABELS.keys()
    assert {kind.dialect for kind in RERANKING + EMBEDDING} == DIALECTS.keys() - {"builtin"}


@pytest.mark.parametrize("kind", RERANKING)
def test_only_rerankers_are_listed(serve, kind):
    server = serve(kind([RERANKER], [] if kind in SINGLE_MODEL else [EMBEDDER]))

    assert list_models(endpoint(server), "rerank").names == (RERANKER,)


@pytest.mark.parametrize("kind", SINGLE_MODEL)
def test_a_server_that_only_embeds_has_no_reranker(serve, kind):
    listing = list_models(endpoint(serve(kind([], [EMBEDDER]))), "rerank")

    assert listing.names == ()
    assert "no reranker" in listing.problem


@pytest.mark.parametrize("kind", RERANKING)
async def test_more_passages_than_a_batch_are_ranked_as_one_list(serve, kind):
    server = serve(kind([RERANKER], []))
    passages = ["nothing " * 70] * (server.max_batch + 5)
    passages[-1], passages[3], passages[-4] = "red green blue", "red green", "red"

    async with endpoint(server).client() as client:
        order = await client.rerank(RERANKER, "red green blue", passages)

    assert order[:4] == [len(passages) - 1, 3, len(passages) - 4, 0]
    assert sorted(order) == list(range(len(passages)))


@pytest.mark.parametrize("kind", EMBEDDING)
async def test_vectors_come_back_in_order_at_unit_length(serve, kind):
    server = serve(kind([], [EMBEDDER]))
    texts = ["apple pear", *["filler"] * 68, "pear apple", "plum"]

    async with endpoint(server).client() as client:
        assert await client.names("embedding") == [EMBEDDER]
        vectors = await client.embed(EMBEDDER, texts)

    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1] * 71)
    assert vectors[[0, -2, -1]] @ vectors[0] == pytest.approx([1, 1, 0])


async def test_tei_is_held_to_the_batch_size_that_it_reports(serve):
    server = serve(stand_ins.Tei([RERANKER], [], max_batch=4))

    async with endpoint(server).client() as client:
        await client.rerank(RERANKER, "a", ["b"] * 9)

    assert sorted(len(body["texts"]) for body in server.sent("rerank")) == [1, 4, 4]


def test_coheres_list_is_read_to_its_last_page(serve):
    names = tuple(f"rerank-{number}" for number in range(230))

    assert list_models(endpoint(serve(stand_ins.Cohere(names))), "rerank").names == names


def test_a_routers_models_are_not_loaded_to_be_listed(serve):
    server = serve(stand_ins.LlamaRouter(["one", "two", "three"]))

    assert list_models(endpoint(server), "rerank").names == ("one", "two", "three")
    assert server.sent("rerank") == []


@pytest.mark.parametrize(("kind", "name"), [(stand_ins.Ollama, "Ollama"), (stand_ins.LmStudio, "LM Studio")])
def test_a_server_without_a_rerank_endpoint_is_named_whatever_it_is_set_up_as(serve, kind, name):
    server = serve(kind())

    assert list_models(endpoint(server), "rerank").problem.startswith(f"{name} has no rerank endpoint")
    disguised = list_models(endpoint(server, dialect="vllm"), "rerank")
    assert disguised.names == ()
    assert name in disguised.problem


async def test_a_pair_too_long_for_the_model_is_cut_until_it_fits(serve):
    server = serve(stand_ins.LlamaSingle([RERANKER], [], max_chars=500))

    async with endpoint(server).client() as client:
        assert await client.rerank(RERANKER, "blue", ["red", "blue " + "padding " * 240]) == [1, 0]


async def test_only_the_text_too_long_to_embed_is_cut(serve):
    server = serve(stand_ins.LlamaSingle([], [EMBEDDER], max_chars=500))
    fitting = "word " * 90 + "ending"

    async with endpoint(server).client() as client:
        vectors = await client.embed(EMBEDDER, [fitting, "long " * 400, "short"])
        assert np.array_equal(vectors[0], (await client.embed(EMBEDDER, [fitting]))[0])


async def test_an_overloaded_server_is_tried_again(serve):
    server = serve(stand_ins.Infinity([RERANKER], failures={"rerank": [429]}))

    async with endpoint(server).client() as client:
        assert await client.rerank(RERANKER, "blue", ["red", "blue"]) == [1, 0]


@pytest.mark.parametrize(
    "answer",
    [
        {"results": [{"index": 0, "relevance_score": 1}]},
        {"results": [{"index": 0, "relevance_score": 1}, {"index": 0, "relevance_score": 0}]},
        {"results": [{"index": 0, "relevance_score": 1}, {"index": 2, "relevance_score": 0}]},
        {"results": [{"index": 0, "relevance_score": None}, {"index": 1, "relevance_score": 0}]},
        {"error": "Returning 200 anyway"},
    ],
)
async def test_an_answer_that_does_not_rank_every_passage_is_a_fault(serve, answer):
    server = serve(stand_ins.StandIn(rerank=lambda body: answer))

    async with endpoint(server).client() as client:
        with pytest.raises(Refused):
            await client.rerank("careful", "blue", ["red", "blue"])


async def test_the_key_is_sent_and_a_wrong_one_is_never_quoted(serve):
    server = serve(stand_ins.Cohere(key="right-key"))

    async with endpoint(server, key="right-key").client() as client:
        assert await client.rerankers() == ["careful", "contrary"]
    async with endpoint(server, key="wrong-key").client() as client:
        with pytest.raises(Unreachable, match="Check its API key") as caught:
            await client.rerankers()

    assert "wrong-key" not in f"{caught.value} {caught.value.said} {endpoint(server, key='wrong-key')!r}"


def test_a_server_that_is_still_loading_is_not_an_empty_list(serve):
    server = serve(stand_ins.LlamaSingle([RERANKER], [], failures={"rerank": [503]}))

    assert list_models(endpoint(server), "rerank").names is None


@pytest.mark.parametrize(
    ("dialect", "typed", "base_url"),
    [
        ("llama_server", "http://host:8080", "http://host:8080/v1"),
        ("llama_server", "http://host:8080/v1/", "http://host:8080/v1"),
        ("vllm", "https://host/models/a", "https://host/models/a/v1"),
        ("infinity", "http://host:7997/", "http://host:7997"),
        ("infinity", "http://host:7997/v1", "http://host:7997/v1"),
        ("cohere", "https://host/v2", "https://host/v1"),
        ("openai", "https://host", "https://host/v1"),
        ("openai", "https://host/v1beta/openai/", "https://host/v1beta/openai"),
    ],
)
def test_an_address_may_be_typed_with_or_without_its_version(dialect, typed, base_url):
    assert DIALECTS[dialect].base_url_of(typed) == base_url
