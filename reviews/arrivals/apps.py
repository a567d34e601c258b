from django.apps import AppConfig


class ArrivalsConfig(AppConfig):
    name = "reviews.arrivals"
    verbose_name = "Arrivals"
    navigation = [
        {
            "section": "Setup",
            "title": "Platform accounts",
            "icon": "cloud_sync",
            "link": "admin:hosted_platformaccount_changelist",
            "order": 34,
        }
    ]
