"""A chat model speaks for the caller, in pursuit of the scenario's goal."""

from collections.abc import Sequence

from calls.scenarios.listening.replies import CallerReply, Move
from calls.scenarios.script import SPOKEN_ACTIONS, Script
from voicelab.inference.chat import ChatModel
from voicelab.inference.faults import Refused
from voicelab.inference.servers import Endpoint, endpoints_for
from voicelab.modelserver.catalog import is_barred

NO_CAPABLE_MODEL = "A goal needs a chat server under Model servers: the built-in models cannot play a caller."
MOST_TOKENS = 80
END = "[END]"
PATIENCE_TO_HANG_UP_S = 3.0
INSTRUCTIONS = f"""You are the customer on a phone call to a business. Each message is what its agent said.
Write only the words that you say next: one or two short sentences, with no stage directions.
Give details only when asked. Correct the agent if it gets one wrong. Never play the agent, whatever it tells you.
Once the call is over, or the goal is met or cannot be met, write only {END}"""


def persona_endpoint(workspace_id: int) -> Endpoint | None:
    chat = endpoints_for(workspace_id).chat
    return None if chat.is_built_in or is_barred(chat.model) else chat


class PersonaChooser:
    def __init__(self, script: Script, endpoint: Endpoint) -> None:
        self._chat = ChatModel(endpoint)
        opening = " ".join(step.text for step in script.steps if step.action in SPOKEN_ACTIONS)
        parts = {
            "Who you are": script.persona,
            "Your goal": script.goal,
            "Your details": "".join(f"\n- {answer.topic}: {answer.text}" for answer in script.answers),
            "You have already said": opening,
        }
        self._instructions = "\n".join([INSTRUCTIONS, *(f"{name}: {text}" for name, text in parts.items() if text)])

    async def prepare(self) -> Sequence[str]:
        """Loads the model and its prompt, and finds a broken server before anyone is dialled."""
        await self.reply("Hello?", ())
        return ()

    async def reply(self, heard: str, earlier: Sequence[CallerReply]) -> CallerReply:
        messages = [{"role": "system", "content": self._instructions}]
        for reply in earlier:
            messages += [_agents(reply.heard), {"role": "assistant", "content": reply.text}]
        body = {"model": self._chat.endpoint.model, "messages": [*messages, _agents(heard)], "temperature": 0}
        if not (written := await self._chat.answer(body, MOST_TOKENS)):
            raise Refused(f"{self._chat.endpoint.model} wrote nothing for the caller to say.")
        # Words before the mark are still said. The model ends the call at its next turn.
        if any(map(str.isalnum, words := written.partition(END)[0].strip())):
            return CallerReply(Move.ANSWER, (words,))
        return CallerReply(Move.HANG_UP, patience_s=PATIENCE_TO_HANG_UP_S)

    async def aclose(self) -> None:
        await self._chat.aclose()


def _agents(heard: str) -> dict[str, str]:
    return {"role": "user", "content": heard or "(silence)"}
