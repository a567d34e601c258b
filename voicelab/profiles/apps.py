from importlib import import_module

from django.apps import AppConfig


def _entry(section: str, order: int, title: str, icon: str, link: str, **more: object) -> dict[str, object]:
    return {"section": section, "order": order, "title": title, "icon": icon, "link": link, **more}


class ProfilesConfig(AppConfig):
    name = "voicelab.profiles"
    verbose_name = "Profiles"
    navigation = [
        _entry("Tuning", 1, "Drafts", "tune", "admin:profiles_draft_changelist", also=["/lab/drafts/"]),
        _entry("Tuning", 2, "Live profiles", "layers", "admin:profiles_profile_changelist", also=["/lab/profiles/"]),
        _entry("Tuning", 3, "Who gets what", "account_tree", "profiles:who_gets_what"),
        _entry("Tuning", 80, "Human voice profiles", "record_voice_over", "admin:profiles_humanprofile_changelist"),
        _entry("Tuning", 90, "Changes", "history", "admin:profiles_change_changelist", also=["/lab/changes/"]),
        _entry("People", 10, "Contacts", "contacts", "admin:profiles_contact_changelist", also=["/lab/contacts/"]),
        _entry("People", 20, "Lines", "call", "admin:profiles_line_changelist"),
        _entry("People", 30, "Regional languages", "translate", "admin:profiles_regionallanguage_changelist"),
        _entry("Setup", 70, "Workspaces", "workspaces", "profiles:workspaces", also=["/admin/profiles/workspace/"]),
        _entry("Setup", 71, "Members", "group", "admin:profiles_membership_changelist"),
        _entry("Setup", 72, "API tokens", "key", "admin:profiles_apitoken_changelist"),
        _entry("Setup", 73, "Users", "shield_person", "admin:auth_user_changelist"),
    ]

    def ready(self) -> None:
        import_module("voicelab.profiles.forgetting")
        import_module("voicelab.workspaces.tokens")
