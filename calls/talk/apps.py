from django.apps import AppConfig


class TalkConfig(AppConfig):
    name = "calls.talk"
    verbose_name = "Talk"
