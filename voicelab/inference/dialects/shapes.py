"""The parts of servers' answers that the Lab reads. Other fields are ignored."""

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, FiniteFloat, JsonValue, RootModel


class WireShape(BaseModel):
    model_config = ConfigDict(defer_build=True, protected_namespaces=())


class Score(WireShape):
    index: int
    score: FiniteFloat = Field(validation_alias=AliasChoices("relevance_score", "score"))


class Scores(WireShape):
    results: list[Score] = Field(validation_alias=AliasChoices("results", "data"))


class BareScores(RootModel[list[Score]]):
    pass


class Embedding(WireShape):
    index: int
    embedding: list[FiniteFloat] = Field(min_length=1)


class Embeddings(WireShape):
    data: list[Embedding]


class ListedModel(WireShape):
    id: str
    # The built-in server.
    role: JsonValue = None
    # Infinity.
    capabilities: JsonValue = None
    # llama-server as a router.
    status: JsonValue = None
    # OpenAI, once it has announced one.
    shutdown_date: JsonValue = None
    # oMLX.
    model_type: JsonValue = None


class ModelList(WireShape):
    # Ollama sends null when it has no models.
    data: list[ListedModel] | None


class OmlxStatus(WireShape):
    models: list[ListedModel]


class TeiInfo(WireShape):
    model_id: str
    model_type: dict[str, JsonValue]
    max_client_batch_size: int = Field(default=32, ge=1)


class CohereModel(WireShape):
    name: str


class CoherePage(WireShape):
    models: list[CohereModel]
    next_page_token: str | None = None
