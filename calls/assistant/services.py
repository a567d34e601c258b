from collections.abc import Mapping

from rerank.retrieval.retriever import Retriever
from voicelab.inference.chat import ChatModel
from voicelab.inference.servers import built_in_endpoint, endpoints_for
from voicelab.inference.speech import SpeechModels


class ModelServices:
    """A workspace's model servers and retriever. Built in sync code, then used on one event loop."""

    def __init__(self, workspace_id: int, models: Mapping[str, str] | None = None) -> None:
        self.endpoints = endpoints_for(workspace_id)
        self.chat = ChatModel(self.endpoints.chat)
        self.speech = SpeechModels(self.endpoints, models)
        self.built_in = built_in_endpoint("rerank").client()
        self.retriever = Retriever(workspace_id)

    async def aclose(self) -> None:
        await self.chat.aclose()
        await self.speech.aclose()
        await self.built_in.aclose()
        await self.retriever.aclose()
