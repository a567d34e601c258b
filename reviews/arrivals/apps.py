from django.apps import AppConfig

from voicelab.web.sections import Section, Tab


class ArrivalsConfig(AppConfig):
    name = "reviews.arrivals"
    verbose_name = "Arrivals"
    navigation = [Tab(Section.AGENTS, 20, "Platform accounts", "admin:hosted_platformaccount_changelist")]
