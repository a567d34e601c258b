from collections.abc import Mapping

from calls.assistant.chat_model import ChatModel
from calls.assistant.connections import Connections
from calls.assistant.speech import SpeechModels
from rerank.retrieval.retriever import Retriever
from voicelab.inference.servers import endpoints_for


class ModelServices:
    """A workspace's model servers and retriever. Built in sync code, then used on one event loop."""

    def __init__(self, workspace_id: int, models: Mapping[str, str] | None = None) -> None:
        self.endpoints = endpoints_for(workspace_id)
        self._connections = Connections()
        self.chat = ChatModel(self.endpoints.chat, self._connections)
        self.speech = SpeechModels(self.endpoints, models, self._connections)
        self.retriever = Retriever(workspace_id)

    async def aclose(self) -> None:
        await self._connections.aclose()
        await self.retriever.aclose()
