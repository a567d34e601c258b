from django.apps import AppConfig

from voicelab.web.sections import Section, Tab


class OverviewConfig(AppConfig):
    name = "reviews.overview"
    verbose_name = "Overview"
    navigation = [
        Tab(Section.HOME, 10, "Overview", "overview:home"),
        Tab(Section.NEEDS_YOU, 10, "Needs you", "overview:needs_you"),
    ]

    def ready(self) -> None:
        from reviews.overview.panels import contact_timeline, draft_calls
        from voicelab.directory.models import Contact
        from voicelab.profiles.models import Draft
        from voicelab.web.panels import register_panel

        register_panel(Contact, contact_timeline)
        register_panel(Draft, draft_calls)
