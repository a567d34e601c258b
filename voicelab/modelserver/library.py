"""The loaded models. Each loads once, on a thread, even if the request that asked for it has gone."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from voicelab.modelserver import catalog, store
from voicelab.modelserver.chat.model import LocalChatModel
from voicelab.modelserver.choosing import Chooser
from voicelab.modelserver.encoders import Embedder, Reranker
from voicelab.modelserver.errors import ModelUnavailable, RequestRefused, ServingError, UnknownModel
from voicelab.modelserver.speech import Synthesiser
from voicelab.modelserver.transcription import Transcriber

T = TypeVar("T")


class Library:
    def __init__(self) -> None:
        self._models: dict[str, Future[Any]] = {}

    async def chat(self, name: str) -> LocalChatModel:
        _require(name, "chat")
        return await self._load(name, lambda: LocalChatModel(store.ensure_model(name)))

    async def transcriber(self, name: str) -> Transcriber:
        _require(name, "transcription")
        return await self._load(name, lambda: Transcriber(name))

    async def embedder(self, name: str) -> Embedder:
        _require(name, "embedding")
        return await self._load(name, lambda: Embedder(store.ensure_model(name)))

    async def reranker(self, name: str) -> Reranker:
        _require(name, "rerank")
        return await self._load(name, lambda: Reranker(store.ensure_model(name)))

    async def chooser(self) -> Chooser:
        return await self._load(catalog.CHOOSER_REPOSITORY, lambda: Chooser(store.ensure_chooser()))

    async def speaker(self, name: str, voice: str) -> Synthesiser:
        _require(name, "speech")
        if voice not in catalog.VOICES:
            raise RequestRefused(
                f"There is no voice {voice!r}. Choose from: {', '.join(catalog.VOICES)}.", param="voice"
            )
        return await self._load(voice, lambda: Synthesiser(store.ensure_voice(voice)))

    async def _load(self, name: str, load: Callable[[], T]) -> T:
        loading = self._models.get(name)
        if loading is None or (loading.done() and loading.exception()):
            loading = self._models[name] = Future()
            # Marked as running, it cannot be cancelled by a request that gives up.
            loading.set_running_or_notify_cancel()
            # A daemon, so that a long download does not hold up shutdown.
            threading.Thread(target=_fulfil, args=(loading, name, load), daemon=True).start()
        model: T = loading.result() if loading.done() else await asyncio.wrap_future(loading)
        return model


def _require(name: str, role: catalog.Role) -> None:
    if name not in (names := catalog.names_for(role)):
        message = f"There is no {role} model {name!r}. Choose from: {', '.join(names)}."
        raise UnknownModel(message, code="model_not_found", param="model")


def _fulfil(loading: Future[T], name: str, load: Callable[[], T]) -> None:
    try:
        loading.set_result(load())
    except ServingError as error:
        loading.set_exception(error)
    except Exception as error:
        advice = f"Delete its folder in {store.cache_folder()} to have it downloaded again."
        loading.set_exception(ModelUnavailable(f"Could not load {name}: {error}. {advice}"))
