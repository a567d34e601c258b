from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0008_agents"),
    ]

    operations = [
        migrations.AddField(
            model_name="call",
            name="cached_audio_tokens",
            field=models.PositiveBigIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="call",
            name="cached_text_tokens",
            field=models.PositiveBigIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="call",
            name="on_paid_servers",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="call",
            name="spoken_chars",
            field=models.PositiveBigIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="call",
            name="transcribed_s",
            field=models.PositiveBigIntegerField(blank=True, null=True),
        ),
    ]
