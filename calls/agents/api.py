"""Listing and saving agents."""

from http import HTTPStatus
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, transaction
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from calls.agents.finding import find_agent
from calls.agents.secrets import AgentSecrets, check_secrets, saved_parts
from calls.models import Agent
from calls.models.agents import MAX_ADDRESS_CHARS, MAX_NAME_CHARS, MAX_VERSION_CHARS, MOST_CALLS_AT_ONCE
from voicelab.directory.finding import get_or_create_line
from voicelab.profiles.controls.platforms import PLATFORM_NAMES
from voicelab.profiles.editing import Conflict
from voicelab.web.api.checking import StrictSerializer, checked_body
from voicelab.web.api.fields import NumberField, PurposeField
from voicelab.web.api.rows import WorkspaceRows
from voicelab.web.api.typed import TypedField
from voicelab.workspaces.access import current_workspace, is_platform_staff, may_save_agents


class AgentField(serializers.CharField):
    """A saved agent, by its name. Platform staff who are signed in may give an address."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_ADDRESS_CHARS, help_text="A saved agent's name.", **options)

    def run_validation(self, *data: Any) -> Agent:
        text, request = super().run_validation(*data), self.context["request"]
        return find_agent(current_workspace(request), text, may_give_address=is_platform_staff(request.user))


class AgentSerializer(serializers.ModelSerializer[Agent]):
    line = serializers.CharField(source="line.number", allow_null=True)
    secrets = serializers.SerializerMethodField(help_text="Which of them are saved. Their values are never shown.")

    class Meta:
        model = Agent
        fields = ["id", "name", "address", "version", "platform", "line", "purpose", "calls_at_once", "secrets"]

    def get_secrets(self, agent: Agent) -> list[str]:
        return saved_parts(agent.secrets)


class SaveAgentSerializer(StrictSerializer):
    name = serializers.CharField(max_length=MAX_NAME_CHARS)
    address = serializers.CharField(required=False, allow_blank=True, max_length=MAX_ADDRESS_CHARS)
    version = serializers.CharField(required=False, allow_blank=True, max_length=MAX_VERSION_CHARS)
    platform = serializers.ChoiceField(list(PLATFORM_NAMES), required=False, allow_blank=True)
    line = NumberField("The line whose profile it takes, created if new.", required=False, allow_blank=True)
    purpose = PurposeField(required=False)
    calls_at_once = serializers.IntegerField(required=False, min_value=1, max_value=MOST_CALLS_AT_ONCE)
    secrets = TypedField(AgentSecrets, required=False, help_text="They replace all that were saved.")


class Agents(WorkspaceRows[Agent], generics.ListAPIView[Agent]):
    """GET lists the agents. POST saves one, or changes the given fields of the one with that name."""

    queryset = Agent.objects.select_related("line")
    serializer_class = AgentSerializer

    @extend_schema(request=SaveAgentSerializer, responses={200: AgentSerializer, 201: AgentSerializer, 409: None})
    @transaction.atomic
    def post(self, request: Request) -> Response:
        if not may_save_agents(request.user):
            raise PermissionDenied("Only platform staff may save an agent. `voicelab token` prints a token of theirs.")
        workspace, given = current_workspace(request), checked_body(SaveAgentSerializer, request)
        agent = self.get_queryset().filter(name=given["name"]).first() or Agent(workspace=workspace)
        status = HTTPStatus.OK if agent.pk else HTTPStatus.CREATED
        if "line" in given:
            given["line"] = get_or_create_line(workspace, given["line"]) if given["line"] else None
        if "secrets" in given:
            check_secrets(given["secrets"])
        elif agent.sealed_secrets and agent.address not in ("", given.get("address", agent.address)):
            raise ValidationError("The saved secrets are not sent to a new address. Give `secrets` again, or {}.")
        for name, value in given.items():
            setattr(agent, name, value)
        agent.full_clean(validate_constraints=False)
        try:
            agent.save()
        except IntegrityError:
            raise Conflict("An agent of that name was saved at the same moment. Try again.") from None
        return Response(AgentSerializer(agent).data, status)
