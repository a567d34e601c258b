from django.apps import AppConfig


class OverviewConfig(AppConfig):
    name = "reviews.overview"
    verbose_name = "Overview"
