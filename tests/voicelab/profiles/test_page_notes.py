import pytest

from voicelab.profiles.drafts import create_draft


@pytest.mark.parametrize(
    ("changes", "is_shown"), [({}, True), ({"language": "en"}, False), ({"language": "es"}, False)]
)
def test_the_editor_says_when_only_english_would_be_heard(client, operator, workspace, changes, is_shown):
    client.force_login(operator)

    page = client.get(create_draft(workspace, settings=changes).get_absolute_url())

    assert ("hears only English" in page.text) == is_shown
