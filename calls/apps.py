from django.apps import AppConfig

from voicelab.web.sections import Section, Tab


class CallsConfig(AppConfig):
    name = "calls"
    verbose_name = "Calls"
    navigation = [
        Tab(Section.CALLS, 10, "Calls", "admin:calls_call_changelist", also=("/lab/reviews/", "/lab/live/")),
        Tab(Section.AGENTS, 10, "Agents", "admin:calls_agent_changelist", also=("/lab/agents/", "/lab/versions/")),
        Tab(Section.TEST, 10, "Place a test call", "calls:place"),
        Tab(Section.TEST, 30, "Scenarios", "admin:calls_scenario_changelist", also=("/lab/scenarios/",)),
    ]

    def ready(self) -> None:
        from calls.record import retention  # noqa: F401
        from calls.vendors.accounts import account_for
        from calls.vendors.models import Vendor
        from voicelab.profiles.readiness import register_engine_check

        for vendor in Vendor:
            register_engine_check(vendor, account_for)
