from calls.hosted.accounts import api_of, hosted_agent_of
from calls.models import Call
from voicelab.runtime.celery import app


@app.task(acks_late=True)
def remove_leftovers(call_id: str) -> None:
    """For a test call whose worker died. If this fails too, a later call that needs the same removes them."""
    call = Call.objects.filter(pk=call_id).first()
    if agent := call and hosted_agent_of(call):
        with api_of(agent) as api:
            api.remove_leftovers(agent.address.partition(":")[2], call_id)
