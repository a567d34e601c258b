from django.apps import AppConfig


def _admin_list(section: str, title: str, icon: str, model: str, order: int) -> dict[str, object]:
    return {"section": section, "title": title, "icon": icon, "link": f"admin:turns_{model}_changelist", "order": order}


class TurnsConfig(AppConfig):
    name = "calls.turns"
    verbose_name = "Conversations"
    navigation = [
        _admin_list("Assistant", "Conversations", "forum", "conversation", 20),
        _admin_list("Assistant", "Turns", "timer", "turnrecord", 21),
        _admin_list("Setup", "Speaker check", "record_voice_over", "speakercheck", 25),
    ]

    def ready(self) -> None:
        from calls.turns import erasing  # noqa: F401
