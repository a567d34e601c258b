from django.apps import AppConfig

from voicelab.web.sections import Section, Tab


class VendorsConfig(AppConfig):
    name = "calls.vendors"
    verbose_name = "Vendors"
    navigation = [
        Tab(Section.SETTINGS, 35, "Engine vendors", "admin:vendors_vendoraccount_changelist"),
        Tab(Section.SETTINGS, 45, "Prices", "admin:vendors_price_changelist"),
        Tab(Section.SETTINGS, 46, "Daily cap", "admin:vendors_dailycap_changelist"),
    ]

    def ready(self) -> None:
        from calls.vendors import ledger  # noqa: F401
