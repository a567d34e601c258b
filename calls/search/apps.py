from django.apps import AppConfig
from django.db.models.signals import post_save


class SearchConfig(AppConfig):
    name = "calls.search"
    verbose_name = "Search"

    def ready(self) -> None:
        from calls.assistant.models import TurnRecord
        from calls.search.indexing import on_turn_saved

        post_save.connect(on_turn_saved, sender=TurnRecord)
