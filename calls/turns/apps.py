from django.apps import AppConfig


class TurnsConfig(AppConfig):
    name = "calls.turns"
    verbose_name = "Conversations"
