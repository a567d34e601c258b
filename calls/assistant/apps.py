from django.apps import AppConfig


def _admin_list(section: str, title: str, icon: str, model: str, order: int) -> dict[str, object]:
    return {"section": section, "title": title, "icon": icon, "link": f"admin:turns_{model}_changelist", "order": order}


class AssistantConfig(AppConfig):
    name = "calls.assistant"
    label = "turns"  # Its tables and admin addresses were released under this name.
    verbose_name = "Conversations"
    navigation = [
        _admin_list("Assistant", "Conversations", "forum", "conversation", 20),
        _admin_list("Assistant", "Turns", "timer", "turnrecord", 21),
        _admin_list("Setup", "Speaker check", "record_voice_over", "speakercheck", 25),
    ]

    def ready(self) -> None:
        from calls.assistant import erasing  # noqa: F401
