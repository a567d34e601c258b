import math

import numpy as np
import openai
import pytest

from voicelab.modelserver.catalog import DEFAULT_MODELS, names_for

# The example on the model cards of the ms-marco cross-encoders.
QUERY = "How many people live in Berlin?"
PASSAGES = [
    "Berlin is well known for its museums.",
    "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
]
PUBLISHED_LOGITS = {"ms-marco-MiniLM-L6-v2": [8.607138, -4.320078], "ms-marco-MiniLM-L12-v2": [9.218911, -4.0780287]}


def rerank(http, **fields):
    body = {"model": DEFAULT_MODELS["rerank"], "query": QUERY, "documents": PASSAGES} | fields
    return http.post("rerank", json=body).raise_for_status().json()["results"]


def embed(client, texts, **options):
    response = client.embeddings.create(model=DEFAULT_MODELS["embedding"], input=texts, **options)
    return np.array([item.embedding for item in response.data])


@pytest.mark.parametrize("model", names_for("rerank"))
def test_each_reranker_puts_the_answer_first(http, model):
    best, worst = rerank(http, model=model)

    assert (best["index"], worst["index"]) == (1, 0)
    assert 0 < worst["relevance_score"] < 0.5 < best["relevance_score"] < 1


@pytest.mark.parametrize(("model", "published"), PUBLISHED_LOGITS.items())
def test_converted_rerankers_give_their_published_scores(http, model, published):
    scores = [result["relevance_score"] for result in rerank(http, model=model)]

    assert [math.log(score / (1 - score)) for score in scores] == pytest.approx(published, abs=0.35)


def test_a_score_does_not_depend_on_the_other_documents(http):
    crowd = [f"Note number {number}." for number in range(45)] + ["", "word " * 5000, PASSAGES[1]]

    (alone,) = rerank(http, documents=PASSAGES[1:])
    (in_a_crowd,) = rerank(http, documents=[{"text": text} for text in crowd], top_n=1, return_documents=True)

    assert in_a_crowd == {"index": 47, "relevance_score": alone["relevance_score"], "document": {"text": PASSAGES[1]}}


def test_no_documents_give_no_results(http):
    assert rerank(http, documents=[]) == []


def test_embeddings_give_the_published_similarities(client):
    # The quick start of sentence-transformers.
    vectors = embed(client, ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."])

    published = [[1, 0.6660, 0.1046], [0.6660, 1, 0.1411], [0.1046, 0.1411, 1]]
    assert vectors @ vectors.T == pytest.approx(np.array(published), abs=0.04)


def test_an_embedding_is_the_same_alone_in_a_batch_and_in_either_encoding(client):
    assert embed(client, QUERY, encoding_format="float")[0] == pytest.approx(embed(client, [*PASSAGES, QUERY])[2])


@pytest.mark.parametrize(
    ("texts", "options", "named"),
    [(["a"] * 2049, {}, "at most 2048"), ("a" * 32_001, {}, "at most 32000"), ("a", {"dimensions": 8}, "384")],
    ids=["count", "length", "dimensions"],
)
def test_embedding_limits_are_named(client, texts, options, named):
    with pytest.raises(openai.BadRequestError, match=named):
        embed(client, texts, **options)
