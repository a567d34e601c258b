from django.apps import AppConfig


class ReviewsConfig(AppConfig):
    name = "reviews"
    verbose_name = "Reviews"
    navigation = [
        {
            "section": "Lab",
            "title": "Reviews",
            "icon": "fact_check",
            "link": "admin:reviews_review_changelist",
            "order": 15,
        },
        {"section": "Lab", "title": "Import recordings", "icon": "upload_file", "link": "reviews:upload", "order": 28},
    ]

    def ready(self) -> None:
        from calls.signals import call_finished
        from reviews.lifecycle.backlog import on_call_finished

        call_finished.connect(on_call_finished)
