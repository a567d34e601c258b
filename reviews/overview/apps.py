from django.apps import AppConfig


class OverviewConfig(AppConfig):
    name = "reviews.overview"
    verbose_name = "Overview"
    navigation = [
        {"section": "Lab", "title": "Home", "icon": "home", "link": "overview:home", "order": 0},
        {"section": "Lab", "title": "Needs you", "icon": "flag", "link": "overview:needs_you", "order": 5},
    ]

    def ready(self) -> None:
        from reviews.overview.panels import contact_timeline, draft_calls
        from voicelab.directory.models import Contact
        from voicelab.profiles.models import Draft
        from voicelab.web.panels import register_panel

        register_panel(Contact, contact_timeline)
        register_panel(Draft, draft_calls)
