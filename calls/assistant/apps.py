from django.apps import AppConfig

from voicelab.web.sections import Section, Tab


class AssistantConfig(AppConfig):
    name = "calls.assistant"
    label = "turns"  # Its tables and admin addresses were released under this name.
    verbose_name = "Conversations"
    navigation = [
        Tab(Section.ASSISTANT, 20, "Conversations", "admin:turns_conversation_changelist"),
        Tab(Section.ASSISTANT, 30, "Turns", "admin:turns_turnrecord_changelist"),
        Tab(Section.SETTINGS, 26, "Speaker check", "admin:turns_speakercheck_changelist"),
    ]

    def ready(self) -> None:
        from calls.assistant import erasing  # noqa: F401
