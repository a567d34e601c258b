"""/v1/choices, the Lab's own route: how likely each option of a multiple-choice question is to be the right one."""

from typing import Annotated

from pydantic import Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from voicelab.modelserver.api.common import Body, parse, services_of
from voicelab.modelserver.choosing import LETTERS
from voicelab.modelserver.scheduler import Urgency

Text = Annotated[str, Field(max_length=2000)]


class ChoiceRequest(Body):
    question: Text
    options: list[Text] = Field(min_length=1, max_length=len(LETTERS))


async def choose(request: Request) -> Response:
    body, services = parse(ChoiceRequest, await request.body()), services_of(request)
    chooser = await services.library.chooser()
    (log_chances,) = await services.scheduler.collect(
        lambda _: chooser.log_chances(body.question, body.options), Urgency.IMMEDIATE
    )
    return JSONResponse({"log_chances": log_chances})
