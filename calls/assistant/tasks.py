import logging

from calls.assistant.chat.background import compact_in_background
from voicelab.inference.faults import ModelFault
from voicelab.runtime.celery import app

logger = logging.getLogger(__name__)


@app.task
def compact_conversation(conversation_id: str) -> None:
    """Safe to repeat or to lose: the next turn queues it again, or compacts before its reply."""
    try:
        compact_in_background(conversation_id)
    except ModelFault as error:
        logger.warning("Conversation %s was not compacted. %s", conversation_id, error)
