"""Resolves everything that a call will be started with."""

from collections.abc import Mapping
from typing import Any

from calls.record.snapshot import DraftRevision, ExampleTurn, Setting, Snapshot
from calls.vendors.accounts import account_for
from calls.vendors.models import Vendor
from rerank.retrieval.picks import effective_picks
from voicelab.directory.finding import get_or_create_contact
from voicelab.directory.models import Contact, Line
from voicelab.inference.servers import Endpoint, Endpoints, endpoints_for
from voicelab.profiles.briefs.brief import Brief, build_brief
from voicelab.profiles.briefs.language import LanguagePlan
from voicelab.profiles.drafts import is_aimed_at
from voicelab.profiles.layers import Layer
from voicelab.profiles.models import Draft
from voicelab.workspaces.models import Workspace

MULTILINGUAL_TRANSCRIBER = "whisper-base"
# Without these the small built-in model often declines to answer, and then declines for the rest of the call.
# It may repeat them to a caller, so they hold only what is true of every business.
EXAMPLE_TURNS = (
    ExampleTurn(
        fact="We answer questions by phone, and we can repeat any answer.",
        question="What do you do, and can you repeat things?",
        answer="We answer questions by phone, and we can repeat any answer.",
    ),
    ExampleTurn(
        fact="A week has seven days.",
        question="Sorry, could you tell me how long a week is?",
        answer="A week has seven days.",
    ),
)


def take_snapshot(
    workspace: Workspace,
    *,
    purpose: str | None = None,
    line: Line | None = None,
    contact: Contact | None = None,
    draft: Draft | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Snapshot:
    """Resolve everything that a call will be started with. `draft` and `overrides` are for test calls only."""
    if contact is None and draft and draft.scope == Layer.CONTACT:
        contact = get_or_create_contact(workspace, draft.target)
    brief = build_brief(workspace, purpose=purpose, line=line, contact=contact, draft=draft, overrides=overrides)
    servers = endpoints_for(workspace.pk)
    return Snapshot(
        engine=brief.engine,
        settings={key: Setting(value=item.value, source=item.source) for key, item in brief.settings.items()},
        unsupported=brief.unsupported,
        **whom_and_what(brief, draft, is_overridden=bool(overrides)),
        instructions=brief.instructions.text,
        instructions_chars=len(brief.instructions.text),
        blocks=tuple(block.model_dump(mode="json") for block in brief.instructions.blocks),
        example_turns=EXAMPLE_TURNS if brief.engine not in Vendor and servers.chat.is_built_in else (),
        language=brief.language_plan.language,
        language_plan=brief.language_plan.model_dump(mode="json"),
        models=_models(workspace, servers, brief),
        reranker=effective_picks(workspace.pk).voice,
        on_paid_servers=brief.engine not in Vendor and servers.any_is_paid,
        targets=workspace.targets,
    )


def whom_and_what(brief: Brief, draft: Draft | None, *, is_overridden: bool) -> dict[str, Any]:
    """The fields of a snapshot that say whom the call is placed as, and which revisions it tests."""
    line, contact = (row.number if row else None for row in (brief.line, brief.contact))
    whom: dict[str, Any] = {"purpose": brief.purpose, "line": line, "contact": contact}
    tested = draft and DraftRevision(
        id=draft.pk,
        name=draft.name,
        revision=draft.revision,
        layer=draft.layer_name,
        is_exact=not is_overridden and is_aimed_at(draft, **whom),
        settings=draft.settings,
    )
    return {**whom, "draft": tested, "profile_revision": brief.profile_revision}


def _models(workspace: Workspace, servers: Endpoints, brief: Brief) -> dict[str, str]:
    model, voice = (str(brief.settings[key].value) for key in ("model", "voice"))
    if brief.engine in Vendor:
        account = account_for(workspace.pk, brief.engine)
        models = {"chat": model or account.model, "voice": voice or account.voice}
        models |= {"transcription": account.transcription_model} if brief.engine == Vendor.OPENAI else {}
    else:
        models = {
            "chat": model or servers.chat.model,
            "transcription": _transcriber(servers.transcription, brief.language_plan),
            "speech": servers.speech.model,
        }
    return {**models, "embedding": servers.embedding.model}


def _transcriber(endpoint: Endpoint, plan: LanguagePlan) -> str:
    """The built-in default is quick but hears only English, so any evidence of another language replaces it."""
    hears_only_english = endpoint.is_built_in and endpoint.model.endswith(".en")
    expects_another = {plan.language, plan.likely} - {"en", None}
    return MULTILINGUAL_TRANSCRIBER if hears_only_english and expects_another else endpoint.model
