from django.apps import AppConfig


class TuningConfig(AppConfig):
    name = "reviews.tuning"
    verbose_name = "Tuning"
