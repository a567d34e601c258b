from django.apps import AppConfig


class VendorsConfig(AppConfig):
    name = "calls.vendors"
    verbose_name = "Engine vendors"
