"""Facts, memories and files through the API and the admin."""

from django.contrib.admin.models import LogEntry
from django.core.files.uploadedfile import SimpleUploadedFile

from rerank.knowledge.embedding import embed_pending
from rerank.knowledge.importing import import_file
from rerank.knowledge.writing import add_fact, remember
from rerank.models import Document, Fact, Memory

API = "/api/rerank"


def texts(response):
    return [row["text"] for row in response.json()["results"]]


def test_a_fact_is_added_found_edited_and_deleted(api, workspace, server):
    add_fact(workspace, "Parking is free.")
    path = f"{API}/facts/{api.post(f'{API}/facts/', {'title': 'Hours', 'text': 'Nine to five.'}).json()['id']}/"
    embed_pending(workspace.pk)
    assert api.get(path).json()["embedded"] is True

    edited = api.patch(path, {"text": "Ten to six."}).json()

    assert (edited["title"], edited["embedded"]) == ("Hours", False)
    assert texts(api.get(f"{API}/facts/?search=hours")) == ["Ten to six."]
    assert api.delete(path).status_code == 204
    assert texts(api.get(f"{API}/facts/")) == ["Parking is free."]


def test_memories_are_filed_and_listed_by_number(api, workspace, ben):
    remember(workspace, ben, "His.")

    assert (
        api.post(f"{API}/memories/", {"contact": "(415) 555-0101", "text": "Hers."}).json()["contact"] == "+14155550101"
    )
    assert texts(api.get(f"{API}/memories/?contact=+14155550101")) == ["Hers."]
    assert api.post(f"{API}/memories/", {"contact": "nobody", "text": "Lost."}).status_code == 400


def test_a_file_is_uploaded_and_takes_its_facts_when_deleted(api):
    def upload(name):
        return api.post(
            f"{API}/files/", {"file": SimpleUploadedFile(name, b"# A\nOne.\n# B\nTwo.")}, format="multipart"
        )

    assert "not a kind of file" in str(upload("notes.docx").json())
    imported = upload("notes.md").json()
    assert (imported["added"], api.get(f"{API}/files/").json()["results"][0]["facts"]) == (2, 2)
    api.delete(f"{API}/files/{imported['id']}/")
    assert not Fact.objects.exists()


def test_another_workspaces_rows_are_out_of_reach(api, other_workspace):
    document = import_file(other_workspace.pk, "theirs.txt", b"Theirs.").document
    memory = remember(other_workspace, other_workspace.contact_set.create(number="+14155550101"), "Theirs.")

    for kind, row in (("facts", Fact.objects.get()), ("memories", memory), ("files", document)):
        assert api.get(f"{API}/{kind}/").json()["results"] == []
        assert {call(f"{API}/{kind}/{row.pk}/").status_code for call in (api.get, api.delete)} == {404}


def test_editing_in_the_admin_has_the_fact_embedded_again(pages, workspace, server):
    fact = add_fact(workspace, "Nine to five.")
    embed_pending(workspace.pk)

    pages.post(f"/admin/rerank/fact/{fact.pk}/change/", {"text": "Ten to six."})

    assert list(Fact.objects.values_list("text", "vector")) == [("Ten to six.", None)]
    assert "1 waiting to be embedded" in pages.get("/admin/rerank/fact/").text


def test_the_admins_history_keeps_no_words_of_a_memory(pages, ada):
    pages.post("/admin/rerank/memory/add/", {"contact": ada.pk, "text": "Her door code is 4471."})
    path = f"/admin/rerank/memory/{Memory.objects.get().pk}"
    pages.post(f"{path}/change/", {"contact": ada.pk, "text": "Her door code is 4472."})
    assert "4472" in pages.get("/admin/rerank/memory/").text
    pages.post(f"{path}/delete/", {"post": "yes"})

    assert not Memory.objects.exists()
    assert "door code" not in str(list(LogEntry.objects.values()))


def test_a_file_is_imported_and_deleted_in_the_admin(pages):
    def upload(data):
        return pages.post("/lab/knowledge/import/", {"file": SimpleUploadedFile("faq.csv", data)}, follow=True).text

    assert "No header row" in upload(b"One.\nTwo.\n")
    assert "2 facts added" in upload(b"fact\nOne.\nTwo.\n")
    document = Document.objects.get()
    assert f"?document__id__exact={document.pk}" in pages.get("/admin/rerank/document/").text
    assert "Two." in pages.get(f"/admin/rerank/fact/?document__id__exact={document.pk}").text
    pages.post(f"/admin/rerank/document/{document.pk}/delete/", {"post": "yes"})
    assert not Fact.objects.exists()
