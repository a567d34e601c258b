from django.apps import AppConfig


class PhoneConfig(AppConfig):
    name = "calls.phone"
    verbose_name = "Phone lines"
