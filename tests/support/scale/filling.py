"""Grows a Lab to a number of calls, and everything else in proportion."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, models
from django.utils import timezone

from calls.assistant.models import Conversation
from calls.hosted.models import PlatformAccount
from calls.models import Agent, Call
from calls.scenarios.shipped import install_shipped
from calls.vendors.models import DailyCap, Price
from rerank.models import Document, Fact, Memory
from reviews.arrivals.models import Arrival
from reviews.lifecycle.earlier_words import index_missing_words
from reviews.sharing.models import Share
from reviews.tuning.models import Run, RunCall, Suite
from reviews.tuning.runs.experiment import Arm, ExperimentPlan
from reviews.tuning.runs.running import calls_done, store_result
from reviews.tuning.runs.suite import SuitePlan
from reviews.tuning.runs.tune import TunePlan
from reviews.tuning.runs.tuning_scripts import SCRIPTS
from tests.support.scale.copying import Copy, write_copies
from tests.support.scale.specimens import RECORDING, SOURCES, make_call, make_chat, random_id, sentence, weighted
from voicelab.directory.models import Contact, Line
from voicelab.profiles.editing import put_profile
from voicelab.profiles.layers import Layer, Purpose
from voicelab.profiles.models import Change, Draft, Profile
from voicelab.runtime.first_run import prepare_home
from voicelab.workspaces.founding import add_member, create_workspace
from voicelab.workspaces.models import NeedsYouItem, Role, Workspace
from voicelab.workspaces.needs_you import raise_item

OPERATOR_NAME = "operator"
WORKSPACE_SHARES = (0.85, 0.1, 0.05)
# Ages are exponential: 3% of calls are from the last day, 63% from the last 30 and 95% from the last 90.
MEAN_AGE_DAYS = 30
OLDEST_DAYS = 365
MOST_SPECIMENS = 100
CALLS_FOR_EACH = {
    Arrival: 2,
    Contact: 5,
    Memory: 10,
    Conversation: 10,
    Fact: 20,
    Draft: 100,
    Profile: 100,
    Run: 200,
    Agent: 200,
    Share: 500,
    NeedsYouItem: 2000,
    Line: 2000,
}
CALLS_A_RUN = 12
DAYS_A_VERSION = 7
VECTOR_BYTES = 384 * 4


def grow(calls: int, seed: int) -> None:
    """The first size is made of specimens, up to MOST_SPECIMENS; all further calls are copies."""
    prepare_home()
    Workspace.objects.update(is_demo=False)
    if not Call.objects.exists():
        _found(random.Random(seed), min(calls, MOST_SPECIMENS))
    rng = random.Random(f"{seed} {calls}")
    originals = list(Call.objects.filter(recording=RECORDING, line=None).order_by("pk"))
    chats = list(Conversation.objects.filter(kind=Conversation.Kind.CHAT, contact=None).order_by("pk"))
    growths = [
        _Growth(rng, workspace, round(calls * share))
        for workspace, share in zip(Workspace.objects.all(), WORKSPACE_SHARES, strict=True)
    ]
    missing, copies = max(0, calls - Call.objects.count()), []
    for growth, share in zip(growths, WORKSPACE_SHARES, strict=True):
        growth.add_directory()
        growth.add_knowledge()
        growth.add_drafts()
        copies += growth.copies(originals, round(missing * share), chats)
    write_copies(copies)
    index_missing_words()
    for growth in growths:
        growth.add_runs()
        growth.add_watching()


def settle() -> None:
    """What autovacuum would have done by now. An embedded Lab has nothing of the kind."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")
            cursor.execute("CHECKPOINT")


def _moment(rng: random.Random) -> datetime:
    return timezone.now() - timedelta(days=rng.expovariate(1 / MEAN_AGE_DAYS) % OLDEST_DAYS)


def _day(at: datetime) -> int:
    return OLDEST_DAYS - (timezone.now() - at).days


def _version(at: datetime) -> str:
    return f"v{_day(at) // DAYS_A_VERSION}"


def _found(rng: random.Random, specimens: int) -> None:
    main = Workspace.objects.get()
    for number in range(2, len(WORKSPACE_SHARES) + 1):
        create_workspace(f"Branch {number}")
    Workspace.objects.update(keep_days=2 * OLDEST_DAYS)
    add_member(main, User.objects.create_user(OPERATOR_NAME), Role.OPERATOR)
    install_shipped(main)
    put_profile(main, Layer.DEFAULT, "", {"end_silence_ms": 900})
    Suite.objects.create(workspace=main, name="nightly").scenarios.set(main.scenario_set.all())
    Price.objects.create(workspace=main, service=Price.Service.CASCADE, per_minute=0.01, input_text_tokens=0.1)
    DailyCap.objects.create(workspace=main, dollars=1_000_000)
    agent = Agent.objects.create(workspace=main, name="agent-0")
    sources = [*SOURCES, *(weighted(rng, SOURCES) for _ in range(specimens - len(SOURCES)))]
    for source, at in zip(sources, sorted(_moment(rng) for _ in sources), strict=True):
        make_call(rng, main, source, at, agent, _version(at))
    for _ in range(max(1, specimens // CALLS_FOR_EACH[Conversation])):
        make_chat(rng, main, _moment(rng))


class _Growth:
    """Brings one workspace up to its share."""

    def __init__(self, rng: random.Random, workspace: Workspace, calls: int) -> None:
        self.rng, self.workspace, self.calls = rng, workspace, calls

    def _rows(self, model: type[models.Model]) -> models.QuerySet:
        return model.objects.filter(workspace=self.workspace).order_by("pk")

    def _missing(self, model: type[models.Model], **kind: object) -> range:
        return range(self._rows(model).filter(**kind).count(), 2 + self.calls // CALLS_FOR_EACH[model])

    def _favouring_the_first(self, rows: list) -> object:
        """A few lines take most calls, and a few contacts call again and again."""
        return rows[int(len(rows) * self.rng.random() ** 2)]

    def _settings(self) -> dict[str, object]:
        return {"end_silence_ms": self.rng.randrange(300, 2000, 50), "goal": sentence(self.rng, 5, 20)}

    def add_directory(self) -> None:
        rng, owner = self.rng, {"workspace": self.workspace}
        Agent.objects.bulk_create(Agent(name=f"agent-{n}", **owner) for n in self._missing(Agent))
        Line.objects.bulk_create(
            Line(number=f"+1415555{n:04}", name=sentence(rng, 1, 2), purpose=rng.choice(Purpose.values), **owner)
            for n in self._missing(Line)
        )
        contacts = (
            Contact(number=f"+1212{2_000_000 + n}", name=sentence(rng, 2, 2), notes=sentence(rng, 5, 30), **owner)
            for n in self._missing(Contact)
        )
        # Timing a deletion leaves a gap, after which the count is no longer the next number.
        Contact.objects.bulk_create(contacts, ignore_conflicts=True)
        self.lines = list(self._rows(Line))
        self.contacts = list(self._rows(Contact).only("number"))
        profiles = (
            Profile(scope=Layer.CONTACT, target=self.contacts[n].number, settings=self._settings(), **owner)
            for n in self._missing(Profile, scope=Layer.CONTACT)
        )
        Profile.objects.bulk_create(profiles, ignore_conflicts=True)

    def add_knowledge(self) -> None:
        rng = self.rng

        def chunk() -> dict[str, object]:
            return {"workspace": self.workspace, "text": sentence(rng, 8, 60), "vector": rng.randbytes(VECTOR_BYTES)}

        document, _ = Document.objects.get_or_create(workspace=self.workspace, name=f"handbook-{self.calls}.md")
        Fact.objects.bulk_create(
            (Fact(title=sentence(rng, 3, 8), document=document, pinned=n < 2, **chunk()) for n in self._missing(Fact)),
            batch_size=1000,
        )
        Memory.objects.bulk_create(
            (Memory(contact=self._favouring_the_first(self.contacts), **chunk()) for _ in self._missing(Memory)),
            batch_size=1000,
        )

    def add_drafts(self) -> None:
        """Each was edited twice, and one in four was applied."""
        rng, owner = self.rng, {"workspace": self.workspace}
        drafts = Draft.objects.bulk_create(
            Draft(name=f"Draft {n}: {sentence(rng, 1, 3)}", settings=self._settings(), **owner)
            for n in self._missing(Draft)
        )
        changes = []
        for draft, at in zip(drafts, sorted(_moment(rng) for _ in drafts), strict=True):
            actions = [Change.Action.EDIT] * 2 + [Change.Action.APPLY] * (draft.pk % 4 == 1)
            for action in actions:
                about = {"action": action, "is_live": action == Change.Action.APPLY, "username": OPERATOR_NAME}
                changes.append(
                    (Change(draft=draft, before=self._settings(), after=draft.settings, **about, **owner), at)
                )
        Change.objects.bulk_create(change for change, _ in changes)
        for change, at in changes:
            change.created_at = at
        Change.objects.bulk_update([change for change, _ in changes], ["created_at"], batch_size=500)

    def copies(self, originals: list[Call], count: int, chats: list[Conversation]) -> Iterator[Copy]:
        rng, draft_ids = self.rng, list(self._rows(Draft).values_list("pk", flat=True))
        agent_ids = list(self._rows(Agent).values_list("pk", flat=True))
        for original in rng.choices(originals, k=count):
            at, line = _moment(rng), self._favouring_the_first(self.lines)
            yield Copy(
                random_id(rng),
                original.pk,
                at,
                self.workspace.pk,
                contact_id=None if original.is_test else self._favouring_the_first(self.contacts).pk,
                line_id=line.pk,
                draft_id=self._favouring_the_first(draft_ids) if original.is_test else None,
                purpose=line.purpose,
                label=sentence(rng, 2, 4),
                profile_revision=f"r{_day(at)}",
                # One agent takes most of the live calls.
                agent_id=None if original.is_test else agent_ids[0] if rng.random() < 0.8 else rng.choice(agent_ids),
                agent_version="" if original.is_test else _version(at),
            )
        for _ in self._missing(Conversation, kind=Conversation.Kind.CHAT):
            contact = self._favouring_the_first(self.contacts)
            yield Copy(random_id(rng), rng.choice(chats).pk, _moment(rng), self.workspace.pk, contact.pk)

    def add_watching(self) -> None:
        """Calls that a hosted platform has named, alerts and shared links."""
        owner, now = {"workspace": self.workspace}, timezone.now()
        # No worker runs, so nothing is pulled. Its address is on this machine all the same.
        pulled = {"api_key": "unused", "address": settings.MODEL_SERVER_URL, "listed_until": now}
        account, _ = PlatformAccount.objects.get_or_create(platform="vapi", defaults=pulled, **owner)
        arrivals = (Arrival(account=account, key=f"call-{n}", is_stored=True, **owner) for n in self._missing(Arrival))
        Arrival.objects.bulk_create(arrivals, batch_size=1000)
        for n in self._missing(NeedsYouItem):
            raise_item(self.workspace, f"regression:{n}", sentence(self.rng, 4, 8), sentence(self.rng, 10, 40))
        missing, link = self._missing(Share), {"made_by": OPERATOR_NAME, "expires_at": now + timedelta(days=30)}
        call_ids = self._rows(Call).values_list("pk", flat=True)[: len(missing)]
        Share.objects.bulk_create(Share(call_id=pk, **link, **owner) for pk in call_ids)

    def add_runs(self) -> None:
        plans = {
            Run.Kind.EXPERIMENT: ExperimentPlan(
                arms=(Arm(name="Live"), Arm(name="Draft")), scripts=SCRIPTS, calls_a_side=CALLS_A_RUN // 2
            ),
            Run.Kind.SUITE: SuitePlan(scripts=SCRIPTS),
            Run.Kind.TUNE: TunePlan(start={}, max_calls=CALLS_A_RUN),
        }
        free = self._rows(Call).filter(source=Call.Source.SCRIPTED, status=Call.Status.DONE, run_step=None)
        call_ids = list(free.values_list("pk", flat=True))
        for number in self._missing(Run):
            kind = list(plans)[number % len(plans)]
            about = {"kind": kind, "name": sentence(self.rng, 2, 4), "plan": plans[kind].model_dump(mode="json")}
            run = Run.objects.create(workspace=self.workspace, status=Run.Status.DONE, **about)
            RunCall.objects.bulk_create(
                RunCall(workspace=self.workspace, run=run, call_id=call_ids.pop(), arm=step % 2)
                for step in range(min(plans[kind].most_calls, len(call_ids)))
            )
            run.calls_counted = calls_done(run)
            run.save()
            store_result(run)
