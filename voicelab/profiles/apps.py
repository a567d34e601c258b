from importlib import import_module

from django.apps import AppConfig

from voicelab.web.sections import Section, Tab


class ProfilesConfig(AppConfig):
    name = "voicelab.profiles"
    verbose_name = "Profiles"
    navigation = [
        Tab(Section.DRAFTS, 10, "Drafts", "admin:profiles_draft_changelist", also=("/lab/drafts/",)),
        Tab(Section.DRAFTS, 20, "Live profiles", "admin:profiles_profile_changelist", also=("/lab/profiles/",)),
        Tab(Section.DRAFTS, 30, "Who gets what", "profiles:who_gets_what"),
        Tab(Section.DRAFTS, 40, "Human voice profiles", "admin:profiles_humanprofile_changelist"),
        Tab(Section.DRAFTS, 50, "Changes", "admin:profiles_change_changelist", also=("/lab/changes/",)),
        Tab(Section.CONTACTS, 10, "Contacts", "admin:profiles_contact_changelist", also=("/lab/contacts/",)),
        Tab(Section.CONTACTS, 20, "Lines", "admin:profiles_line_changelist"),
        Tab(Section.CONTACTS, 30, "Regional languages", "admin:profiles_regionallanguage_changelist"),
        Tab(Section.SETTINGS, 10, "Workspaces", "profiles:workspaces", also=("/admin/profiles/workspace/",)),
        Tab(Section.SETTINGS, 11, "Members", "admin:profiles_membership_changelist"),
        Tab(Section.SETTINGS, 12, "API tokens", "admin:profiles_apitoken_changelist"),
        Tab(Section.SETTINGS, 13, "Users", "admin:auth_user_changelist"),
    ]

    def ready(self) -> None:
        import_module("voicelab.profiles.forgetting")
        import_module("voicelab.workspaces.tokens")
