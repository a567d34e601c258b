"""The brief: all that the profiles have to say about one call, in a constant number of queries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.core.exceptions import ValidationError

from voicelab.directory.finding import find_contact, find_line
from voicelab.directory.models import Contact, Line, RegionalLanguage
from voicelab.directory.regions import regional_language
from voicelab.profiles.briefs.advice import Advice, advise, carried_over
from voicelab.profiles.briefs.instructions import Instructions, Manner, render_instructions
from voicelab.profiles.briefs.language import LanguagePlan, plan_language
from voicelab.profiles.briefs.resolution import Layers, Resolved, resolve, unsupported_settings
from voicelab.profiles.briefs.standing import standing_context
from voicelab.profiles.controls import ALL_CONTROLS, Value, validate_settings
from voicelab.profiles.layers import Layer, read_purpose
from voicelab.profiles.models import Draft, HumanProfile, Profile
from voicelab.profiles.presets import preset_names
from voicelab.profiles.sources import DRAFT
from voicelab.workspaces.models import Workspace


@dataclass(frozen=True)
class Brief:
    workspace: Workspace
    purpose: str | None
    # Unsaved where the number is new to the workspace.
    line: Line | None
    contact: Contact | None
    layers: Layers
    settings: dict[str, Resolved]
    human_profile: HumanProfile | None
    language_plan: LanguagePlan
    instructions: Instructions
    # The latest change to any live profile that the call resolves through, such as "r12"; "r0" before the first.
    profile_revision: str

    @property
    def engine(self) -> str:
        return str(self.settings["engine"].value)

    @property
    def unsupported(self) -> dict[str, str]:
        of_platforms = (key for key in self.layers[DRAFT] if key not in self.settings)
        reasons = {key: ALL_CONTROLS[key].support[self.engine].note for key in of_platforms}
        return unsupported_settings(self.settings) | reasons

    @cached_property
    def warnings(self) -> list[Advice]:
        warnings = list(advise(self.settings, self.instructions, self.workspace.targets.instructions_chars))
        if (name := self.settings["human_profile"].value) and self.human_profile is None:
            warnings.append(Advice("missing_preset", "human_profile", f"No human voice profile is named “{name}”."))
        if "engine" in self.layers[DRAFT] and resolve({**self.layers, DRAFT: {}})["engine"].value != self.engine:
            warnings += carried_over(self.settings)
        return warnings


def build_brief(
    workspace: Workspace,
    *,
    purpose: str | None = None,
    line: Line | str | None = None,
    contact: Contact | str | None = None,
    draft: Draft | None = None,
    overrides: Mapping[str, object] | None = None,
    facts: Sequence[str] | None = None,
) -> Brief:
    """Resolve a call and render its instructions, storing nothing. `overrides` count as the draft layer.

    A draft for one purpose, line or contact implies it unless another is given, and a line implies its purpose.
    Unless `facts` are given, the workspace's standing facts and the contact's memories are used.
    """
    implied = {draft.scope: draft.target} if draft else {}
    line = line or implied.get(Layer.LINE) or None
    contact = contact or implied.get(Layer.CONTACT) or None
    line = find_line(workspace, line) if isinstance(line, str) else line
    contact = find_contact(workspace, contact) if isinstance(contact, str) else contact
    if any(row and row.workspace_id != workspace.pk for row in (line, contact, draft)):
        raise ValidationError("The line, the contact and the draft must belong to the call's workspace.")
    purpose = purpose or implied.get(Layer.PURPOSE) or (line.purpose if line else None)
    purpose = read_purpose(purpose) if purpose else None

    profiles = _profiles_for(workspace, purpose, line, contact)
    layers: dict[str, Mapping[str, Value]] = {profile.scope: profile.settings for profile in profiles}
    layers[DRAFT] = {**(draft.settings if draft else {}), **check_settings(workspace, overrides or {})}
    settings = resolve(layers)

    facts, memories = standing_context(workspace, contact) if facts is None else (facts, ())
    preset = _human_profile(workspace, settings["human_profile"].value)
    language_plan = _plan(workspace, str(settings["language"].value), contact)
    instructions = render_instructions(
        settings,
        language_plan=language_plan,
        manner=Manner(preset.direction, preset.steering) if preset else None,
        contact=_describe(contact) if contact else (),
        facts=facts,
        memories=memories,
    )
    revision = f"r{max((profile.revision for profile in profiles), default=0)}"
    return Brief(workspace, purpose, line, contact, layers, settings, preset, language_plan, instructions, revision)


def check_settings(workspace: Workspace, settings: object, names: Sequence[str] | None = None) -> dict[str, Value]:
    """`validate_settings`, and that a preset which is named is among `names`: by default, the workspace's."""
    valid = validate_settings(settings)
    if wanted := str(valid.get("human_profile", "")):
        names = preset_names(workspace) if names is None else names
        alike = [name for name in names if name.casefold() == wanted.casefold()]
        if not alike:
            raise ValidationError(f'human_profile must be "" or one of {", ".join(names)}, not {wanted!r}.')
        valid["human_profile"] = wanted if wanted in alike else alike[0]
    return valid


def _profiles_for(
    workspace: Workspace, purpose: str | None, line: Line | None, contact: Contact | None
) -> list[Profile]:
    targets: dict[str, str | None] = {
        Layer.WORKSPACE: "",
        Layer.DEFAULT: "",
        Layer.PURPOSE: purpose,
        Layer.LINE: line.number if line else None,
        Layer.CONTACT: contact.number if contact else None,
    }
    # Two IN lists use the unique index on both databases, where SQLite may answer an OR by scanning the workspace.
    named = {target for target in targets.values() if target is not None}
    candidates = Profile.objects.filter(workspace=workspace, scope__in=targets, target__in=named).order_by()
    return [profile for profile in candidates if targets[profile.scope] == profile.target]


def _human_profile(workspace: Workspace, name: Value) -> HumanProfile | None:
    return HumanProfile.objects.filter(workspace=workspace, name__iexact=str(name)).first() if name else None


def _plan(workspace: Workspace, pinned: str, contact: Contact | None) -> LanguagePlan:
    remembered = contact.language if contact else ""
    regional = ""
    if contact and (contact.city or contact.state) and not (pinned or remembered):
        table = RegionalLanguage.objects.filter(workspace=workspace).order_by()
        places = table.values_list("place", "other_names", "state", "language")
        regional = regional_language(places, contact.city, contact.state)
    return plan_language(default=workspace.language, pinned=pinned, remembered=remembered, regional=regional)


def _describe(contact: Contact) -> list[str]:
    details = {"Name": contact.name, "From": ", ".join(filter(None, (contact.city, contact.state)))}
    return [*(f"{label}: {detail}" for label, detail in details.items() if detail), *contact.notes.splitlines()]
