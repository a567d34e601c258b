from django.apps import AppConfig


class VendorsConfig(AppConfig):
    name = "calls.vendors"
    verbose_name = "Vendors"
    navigation = [
        {"section": "Setup", "title": title, "icon": icon, "link": f"admin:vendors_{model}_changelist", "order": order}
        for title, icon, model, order in (
            ("Engine vendors", "cloud", "vendoraccount", 35),
            ("Prices", "sell", "price", 45),
            ("Daily cap", "savings", "dailycap", 46),
        )
    ]

    def ready(self) -> None:
        from calls.vendors import ledger  # noqa: F401
