"""The assistant's tools. Every engine declares these and runs them through a `Toolbox`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError

from calls.assistant.stages import TurnScope
from calls.assistant.turn.lookup import WRITTEN_FACTS
from rerank.knowledge.writing import remember
from rerank.retrieval.retriever import Retriever
from voicelab.directory.models import Contact
from voicelab.profiles.briefs.instructions import render_turn_context
from voicelab.runtime.database_thread import from_database

ARGUMENT_CHARS = 1000
# A caller hears this wait as silence.
REMEMBER_WITHIN_S = 3.0


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    # Each tool takes one piece of text, or nothing.
    argument: str | None = None

    @property
    def declaration(self) -> dict[str, Any]:
        """`name`, `description` and `parameters` (JSON Schema), which each protocol wraps in its own way."""
        names = [self.argument] if self.argument else []
        parameters = {"type": "object", "properties": {name: {"type": "string"} for name in names}, "required": names}
        return {"name": self.name, "description": self.description, "parameters": parameters}


SEARCH = Tool("search_knowledge", "Search the knowledge base and what is remembered about this person.", "query")
REMEMBER = Tool("remember_fact", "Remember one lasting fact about this person for later conversations.", "fact")
HANG_UP = Tool("hang_up", "End the call once the caller has finished. Say goodbye as well.")


class Toolbox:
    def __init__(self, scope: TurnScope, retriever: Retriever, reranker: str | None, *, on_call: bool = True) -> None:
        self._scope, self._retriever, self._reranker = scope, retriever, reranker
        offered = {SEARCH: True, REMEMBER: scope.contact_id is not None and not scope.private, HANG_UP: on_call}
        self.tools = {tool.name: tool for tool, is_offered in offered.items() if is_offered}

    @property
    def declarations(self) -> list[dict[str, Any]]:
        return [tool.declaration for tool in self.tools.values()]

    async def run(self, name: str, arguments: str | Mapping[str, object] | None) -> str:
        """What to tell the model. Its own mistakes come back as text, so that it can try again."""
        tool = self.tools.get(name)
        if tool is None:
            return f"There is no such tool. The tools are: {', '.join(self.tools)}."
        if tool.argument is None:
            return "The call ends after your next words."
        text = _text_argument(arguments, tool.argument)
        if not 0 < len(text) <= ARGUMENT_CHARS:
            return f'Give a JSON object whose "{tool.argument}" is text of 1 to {ARGUMENT_CHARS} characters.'
        if tool is SEARCH:
            return await self._search(text)
        try:
            return await from_database(lambda: self._remember(text), REMEMBER_WITHIN_S)
        except TimeoutError:
            return "This may not have been remembered: the database did not answer."

    async def _search(self, query: str) -> str:
        found = await self._retriever.retrieve(
            query, reranker=self._reranker, contact_id=self._scope.contact_id, limit=WRITTEN_FACTS
        )
        return render_turn_context(found.facts, found.memories) or "Nothing was found."

    def _remember(self, fact: str) -> str:
        contact = Contact.objects.filter(workspace_id=self._scope.workspace_id, pk=self._scope.contact_id or 0).first()
        if contact is None:
            return "Not remembered: this person is no longer a contact."
        try:
            if not self._scope.scripted:
                remember(contact.workspace, contact, fact)
        except ValidationError as error:
            return f"Not remembered: {' '.join(error.messages)}"
        return "Remembered."


def _text_argument(arguments: str | Mapping[str, object] | None, name: str) -> str:
    try:
        parsed = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return ""
    value = parsed.get(name) if isinstance(parsed, Mapping) else None
    return value.replace("\x00", "").strip() if isinstance(value, str) else ""
