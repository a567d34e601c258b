from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ReviewsConfig(AppConfig):
    name = "reviews"
    verbose_name = "Reviews"
    navigation = [
        {"section": "Lab", "title": "Import recordings", "icon": "upload_file", "link": "reviews:upload", "order": 28},
    ]

    def ready(self) -> None:
        from calls.signals import call_finished
        from reviews.lifecycle.backlog import on_call_finished
        from reviews.lifecycle.earlier_words import index_missing_words

        call_finished.connect(on_call_finished)
        post_migrate.connect(index_missing_words, sender=self)
