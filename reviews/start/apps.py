from django.apps import AppConfig

from voicelab.web.sections import Section, Tab


class StartConfig(AppConfig):
    name = "reviews.start"
    verbose_name = "Get started"
    navigation = [Tab(Section.HOME, 20, "Get started", "start:ask", opens_if="reviews.start.views.is_newcomer")]

    def ready(self) -> None:
        from reviews.models import Review
        from reviews.start.next_step import next_step
        from voicelab.web.panels import register_panel

        register_panel(Review, next_step)
