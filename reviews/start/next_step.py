"""What a review offers to somebody who came to it by one of the first paths."""

from urllib.parse import urlencode

from django.http import HttpRequest
from django.template.loader import render_to_string

from calls.models import Call
from reviews.models import Review
from reviews.tuning.models import Run

# The session's note of the workspace in which a path was begun.
BEGUN_IN = "first_path_workspace_id"


def next_step(request: HttpRequest, review: Review) -> str:
    """Each step is offered until it has been taken."""
    if request.session.get(BEGUN_IN) != review.workspace_id:
        return ""
    call = review.call
    taken = Run.objects.all() if call.is_test else Call.objects.filter(is_test=True)
    # The Tune form offers only saved agents.
    if taken.filter(workspace=call.workspace_id).exists() or (call.snapshot.get("agent_url") and not call.agent):
        return ""
    query = urlencode({"agent": call.agent.name} if call.agent else {})
    return render_to_string("start/next_step.html", {"call": call, "query": query}, request)
