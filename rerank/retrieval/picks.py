"""The two picks: one reranker for written turns, and one for spoken turns."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass

from django.core.exceptions import ValidationError

from rerank.models import Picks
from rerank.retrieval.alerts import withdraw_fault
from voicelab.inference.listing import Listing, list_models
from voicelab.inference.servers import endpoints_for

WRITTEN = "rag_rerank_model"
VOICE = "rag_rerank_voice_model"


@dataclass(frozen=True)
class EffectivePicks:
    written: str
    voice: str


def saved_picks(workspace_id: int) -> Picks:
    return Picks.objects.filter(workspace_id=workspace_id).first() or Picks(workspace_id=workspace_id)


def effective_picks(workspace_id: int) -> EffectivePicks:
    picks = saved_picks(workspace_id)
    written = picks.rag_rerank_model or endpoints_for(workspace_id).rerank.model
    return EffectivePicks(written=written, voice=picks.rag_rerank_voice_model or written)


def list_choices(workspace_id: int) -> Listing:
    return list_models(endpoints_for(workspace_id).rerank, "rerank")


def validate_picks(workspace_id: int, changes: Mapping[str, str], choices: Listing) -> None:
    """The one check behind the admin, the owner's page and the API.

    Only a new name is held to the server's list, so a pick can be kept or cleared while the server is away.
    """
    saved = saved_picks(workspace_id)
    new_names = {key: name for key, name in changes.items() if name and name != getattr(saved, key)}
    if refusals := {key: refusal for key, name in new_names.items() if (refusal := choices.refusal_of(name))}:
        raise ValidationError(refusals)


def change_picks(workspace_id: int, changes: Mapping[str, str], choices: Listing | None = None) -> Picks:
    """Change the picks named in `changes`, both or neither. `choices` saves asking the server twice in a request."""
    validate_picks(workspace_id, changes, choices or list_choices(workspace_id))
    before = effective_picks(workspace_id)
    picks, _ = Picks.objects.update_or_create(workspace_id=workspace_id, defaults=dict(changes))
    _withdraw_unused(workspace_id, before)
    return picks


def follow_server(workspace_id: int, before: EffectivePicks) -> list[str]:
    """After a change of rerank server, clear each pick that the new one does not list. Gives the names cleared."""
    saved = saved_picks(workspace_id)
    picked = {key: name for key in (WRITTEN, VOICE) if (name := getattr(saved, key))}
    listed = (list_choices(workspace_id).names or ()) if picked else ()
    unlisted = {key: name for key, name in picked.items() if name not in listed}
    Picks.objects.filter(workspace_id=workspace_id).update(**dict.fromkeys(unlisted, ""))
    _withdraw_unused(workspace_id, before)
    return sorted(set(unlisted.values()))


def _withdraw_unused(workspace_id: int, before: EffectivePicks) -> None:
    for dropped in set(astuple(before)) - set(astuple(effective_picks(workspace_id))):
        withdraw_fault(workspace_id, "rerank", dropped)
