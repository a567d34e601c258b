from typing import Any

from django.db import migrations, models


def mark_the_engines_calls(apps: Any, editor: Any) -> None:
    reviews = apps.get_model("reviews", "Review").objects
    reviews.filter(agent=None, call__engine__in=("cascade", "openai_realtime", "gemini_live")).update(by_engine=True)


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0010_listening_caller"),
        ("profiles", "0006_alert_facts"),
        ("reviews", "0010_agents"),
    ]

    operations = [
        migrations.AddField(
            model_name="review",
            name="by_engine",
            field=models.BooleanField(default=False),
        ),
        migrations.RunPython(mark_the_engines_calls, migrations.RunPython.noop),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("is_latest", True)),
                fields=["workspace", "agent", "by_engine", "-called_at", "-id", "is_test", "is_latest"],
                name="reviews_of_agent",
            ),
        ),
    ]
