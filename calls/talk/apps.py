from django.apps import AppConfig


class TalkConfig(AppConfig):
    name = "calls.talk"
    verbose_name = "Talk"
    navigation = [
        {"section": "Assistant", "title": "Talk", "icon": "mic", "link": "talk:talk", "order": 10},
        {"section": "Assistant", "title": "Compare traces", "icon": "speed", "link": "talk:traces", "order": 40},
    ]
