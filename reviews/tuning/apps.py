from django.apps import AppConfig
from django.db.models.signals import post_migrate


class TuningConfig(AppConfig):
    name = "reviews.tuning"
    verbose_name = "Tuning"
    navigation = [
        {"section": section, "title": title, "icon": icon, "link": link, "order": order}
        for section, title, icon, link, order in (
            ("Tuning", "Tune", "auto_fix_high", "tuning:tune", 10),
            ("Tuning", "What if", "ssid_chart", "tuning:what_if", 11),
            ("Tuning", "Experiment", "science", "tuning:experiment", 12),
            ("Tuning", "Runs", "playlist_play", "admin:tuning_run_changelist", 13),
            ("Tuning", "Suites", "checklist", "admin:tuning_suite_changelist", 51),
            ("Tuning", "Price of instructions", "timer", "tuning:prompt_prices", 60),
        )
    ]

    def ready(self) -> None:
        from reviews.models import Review
        from reviews.signals import review_written
        from reviews.tuning import erasing, panels, suite_alerts  # noqa: F401
        from reviews.tuning.earlier_runs import store_missing_results
        from reviews.tuning.runs.running import on_review_written
        from voicelab.profiles.models import Draft, Profile
        from voicelab.web.panels import register_panel, register_prompt_price

        post_migrate.connect(store_missing_results, sender=self)
        review_written.connect(on_review_written)
        register_panel(Review, panels.after_a_review)
        register_panel(Draft, panels.for_a_draft)
        register_panel(Profile, panels.for_a_profile)
        register_prompt_price(panels.price_in_the_editor)
