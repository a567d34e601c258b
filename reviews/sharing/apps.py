from django.apps import AppConfig


class SharingConfig(AppConfig):
    name = "reviews.sharing"
    verbose_name = "Sharing"
    navigation = [{"section": "Setup", "title": "Shared links", "icon": "link", "link": "sharing:links", "order": 51}]
