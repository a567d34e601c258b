from django.apps import AppConfig

from voicelab.web.sections import Section, Tab


class TalkConfig(AppConfig):
    name = "calls.talk"
    verbose_name = "Talk"
    navigation = [
        Tab(Section.TALK, 10, "Talk", "talk:talk"),
        Tab(Section.ASSISTANT, 50, "Compare traces", "talk:traces"),
    ]
