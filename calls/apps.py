from django.apps import AppConfig


class CallsConfig(AppConfig):
    name = "calls"
    verbose_name = "Calls"
    navigation = [
        {"section": "Lab", "title": "Place a test call", "icon": "add_call", "link": "calls:place", "order": 20},
        {"section": "Lab", "title": "Agents", "icon": "smart_toy", "link": "admin:calls_agent_changelist", "order": 15},
        {"section": "Lab", "title": "Calls", "icon": "call", "link": "admin:calls_call_changelist", "order": 25},
        {
            "section": "Tuning",
            "title": "Scenarios",
            "icon": "theater_comedy",
            "link": "admin:calls_scenario_changelist",
            "order": 50,
        },
    ]

    def ready(self) -> None:
        from calls.record import retention  # noqa: F401
        from calls.vendors.accounts import account_for
        from calls.vendors.models import Vendor
        from voicelab.profiles.readiness import register_engine_check

        for vendor in Vendor:
            register_engine_check(vendor, account_for)
