from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0010_listening_caller"),
        ("profiles", "0007_demo_workspace"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="call",
            name="calls_call_label_d4c78e_idx",
        ),
        migrations.RemoveIndex(
            model_name="call",
            name="calls_call_workspa_419645_idx",
        ),
        migrations.RemoveIndex(
            model_name="call",
            name="calls_call_workspa_f9f4d3_idx",
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                fields=[
                    "workspace",
                    "-started_at",
                    "-id",
                    "label",
                    "agent",
                    "status",
                    "source",
                    "is_test",
                    "engine",
                    "on_paid_servers",
                    "duration_s",
                    "input_text_tokens",
                    "output_text_tokens",
                    "input_audio_tokens",
                    "output_audio_tokens",
                    "cached_text_tokens",
                    "cached_audio_tokens",
                    "transcribed_s",
                    "spoken_chars",
                ],
                name="calls_listed",
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                fields=["workspace", "status", "source", "is_test", "id"], name="calls_call_workspa_984e79_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["agent", "agent_version", "started_at"], name="calls_call_agent_i_bab5fc_idx"),
        ),
    ]
