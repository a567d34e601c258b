from django.apps import AppConfig


class HostedConfig(AppConfig):
    name = "calls.hosted"
    verbose_name = "Hosted platforms"

    def ready(self) -> None:
        from calls.hosted.views import draft_panel
        from voicelab.profiles.models import Draft
        from voicelab.web.panels import register_panel

        register_panel(Draft, draft_panel)
