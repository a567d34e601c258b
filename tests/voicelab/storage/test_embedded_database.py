"""What was deleted cannot be read in SQLite's files either."""

import random
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection

from calls.models import Call
from calls.search.finding import saying
from rerank.models import Memory
from tests.support.conversation import Conversation
from tests.support.written import written_call
from voicelab.directory.models import Contact
from voicelab.storage import embedded_database
from voicelab.tasks import tidy_home
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Role

pytestmark = pytest.mark.embedded_only


@pytest.fixture
def contacts(transactional_db, workspace):
    """Their memories share pages, and have grown, so SQLite has moved them about."""
    contacts = [Contact.objects.create(workspace=workspace, number=f"+1415555010{digit}") for digit in range(4)]
    chance = random.Random(1)
    owners = chance.choices(contacts, k=400)
    memories = [Memory(workspace=workspace, contact=contact, text=f"secret-of-{contact.number}") for contact in owners]
    for memory in chance.sample(Memory.objects.bulk_create(memories), 300):
        Memory.objects.filter(pk=memory.pk).update(vector=bytes(chance.randrange(300)))
    return contacts


def is_readable(contact):
    # By another process, since closing these files in this one would drop the locks of its database connection.
    database = Path(connection.settings_dict["NAME"])
    files = database.parent.glob(f"{database.name}*")
    return subprocess.run(["grep", "-qF", f"secret-of-{contact.number}", *files]).returncode == 0


def test_deleting_a_contact_leaves_none_of_their_words(contacts, client, operator, workspace):
    add_member(workspace, operator, Role.ADMINISTRATOR)
    client.force_login(operator)

    for contact in contacts[:3]:
        assert is_readable(contact)
        client.post(f"/admin/profiles/contact/{contact.pk}/delete/", {"post": "yes"})
        assert not is_readable(contact)

    assert is_readable(contacts[3])


def test_words_that_a_backup_was_still_reading_go_soon_after(contacts, monkeypatch):
    monkeypatch.setattr(embedded_database, "PATIENCE_S", 0)
    with closing(sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None)) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT count(*) FROM rerank_memory").fetchall()
        contacts[0].delete()
        assert is_readable(contacts[0])

    tidy_home()

    assert not is_readable(contacts[0])


def test_a_deleted_calls_words_leave_the_search_index_too(transactional_db, workspace):
    def is_in_the_file(word):
        database = Path(connection.settings_dict["NAME"])
        return subprocess.run(["grep", "-qiF", word, *database.parent.glob(f"{database.name}*")]).returncode == 0

    contact = Contact.objects.create(workspace=workspace, number="+14155550100")
    theirs, deleted, kept = (
        written_call(workspace, Conversation(logged=True).turn(ask=word), contact=owner)
        for word, owner in (("xylophonist", contact), ("quokkas", None), ("jackdaws", None))
    )

    theirs.contact.delete()
    assert (is_in_the_file("ylophonist"), is_in_the_file("uokkas")) == (False, True)
    deleted.delete()
    tidy_home()

    assert not is_in_the_file("uokkas")
    assert saying(Call.objects.all(), "jackdaws") == [kept.pk]
