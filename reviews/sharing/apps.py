from django.apps import AppConfig

from voicelab.web.sections import Section, Tab


class SharingConfig(AppConfig):
    name = "reviews.sharing"
    verbose_name = "Sharing"
    navigation = [Tab(Section.CALLS, 30, "Shared links", "sharing:links")]
