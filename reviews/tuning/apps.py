from django.apps import AppConfig
from django.db.models.signals import post_migrate

from voicelab.web.sections import Section, Tab


class TuningConfig(AppConfig):
    name = "reviews.tuning"
    verbose_name = "Tuning"
    navigation = [
        Tab(Section.TUNE, 10, "Tune", "tuning:tune"),
        Tab(Section.TUNE, 20, "What if", "tuning:what_if"),
        Tab(Section.TUNE, 30, "Experiment", "tuning:experiment"),
        Tab(Section.TUNE, 40, "Runs", "admin:tuning_run_changelist", also=("/lab/runs/",)),
        Tab(Section.TUNE, 50, "Price of instructions", "tuning:prompt_prices"),
        Tab(Section.TEST, 40, "Suites", "admin:tuning_suite_changelist"),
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
