from django.apps import AppConfig
from django.db.models.signals import post_migrate

from voicelab.web.sections import Section, Tab


class ReviewsConfig(AppConfig):
    name = "reviews"
    verbose_name = "Reviews"
    navigation = [Tab(Section.CALLS, 20, "Import recordings", "reviews:upload")]

    def ready(self) -> None:
        from calls.signals import call_finished
        from reviews.lifecycle.backlog import on_call_finished
        from reviews.lifecycle.earlier_words import index_missing_words

        call_finished.connect(on_call_finished)
        post_migrate.connect(index_missing_words, sender=self)
