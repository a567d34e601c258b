from django.apps import AppConfig

from voicelab.web.sections import Section, Tab


class AlertsConfig(AppConfig):
    name = "reviews.alerts"
    verbose_name = "Alerts"
    navigation = [Tab(Section.SETTINGS, 50, "Alert destinations", "admin:alerts_destination_changelist")]

    def ready(self) -> None:
        from reviews.alerts import incidents, sending
        from reviews.signals import review_written
        from voicelab.workspaces.needs_you import item_opened, item_withdrawn

        review_written.connect(incidents.on_review_written)
        item_opened.connect(sending.on_item_opened)
        item_withdrawn.connect(sending.on_item_withdrawn)
