"""A small demo business, so that a new Lab has something to call."""

from django.db import transaction

from calls.models import Call
from calls.scenarios.shipped import install_shipped
from calls.session.dialling import place_test_call
from rerank.knowledge.writing import add_fact, remember
from voicelab.directory.models import Contact, Line
from voicelab.profiles.editing import put_profile
from voicelab.profiles.layers import Layer, Purpose
from voicelab.workspaces.models import Workspace

# The numbers are from ranges reserved for fiction.
SHOP_LINE = "+12025550100"
MISTUNED_LINE = "+12025550199"
REGULAR = "+12025550142"
VISITOR = "+15145550123"
MISTUNED = {"end_silence_ms": 3000, "interrupt_min_ms": 3000}

MEMORY = "Rides a blue touring bike, last serviced in spring."
FACTS = (
    "The bike shop opens at nine in the morning from Monday to Saturday, and closes at six in the evening.",
    "The bike shop is closed on Sundays and public holidays.",
    "The shop is at 12 Harbour Road, next to the railway station.",
    "A puncture repair costs twelve dollars, and takes about twenty minutes while you wait.",
    "A full service costs eighty dollars, and includes new brake pads, a gear adjustment and a safety check.",
    "You can rent a bike for twenty dollars a day. A rental bike comes with a helmet, a lock, lights and a town map.",
    "We take credit cards, debit cards and cash.",
    "Our returns policy lets you bring back anything unused within thirty days, with its receipt, for a full refund.",
)


@transaction.atomic
def load_demo(workspace: Workspace) -> None:
    Line.objects.create(workspace=workspace, number=SHOP_LINE, name="Demo bike shop", purpose=Purpose.RECEPTION)
    Line.objects.create(
        workspace=workspace, number=MISTUNED_LINE, name="Demo line, deliberately mistuned", purpose=Purpose.RECEPTION
    )
    put_profile(workspace, Layer.LINE, MISTUNED_LINE, MISTUNED, None)
    regular = Contact.objects.create(workspace=workspace, number=REGULAR, name="Demo regular", language="en")
    Contact.objects.create(workspace=workspace, number=VISITOR, name="Demo visitor", city="Montréal")
    remember(workspace, regular, MEMORY)
    for fact in FACTS:
        add_fact(workspace, fact)
    install_shipped(workspace)


def place_first_call(workspace: Workspace) -> Call | None:
    if line := Line.objects.filter(workspace=workspace, number=MISTUNED_LINE).first():
        return place_test_call(
            workspace, scenario="interruptions", line=line, label="First call, deliberately mistuned"
        )
    return None
