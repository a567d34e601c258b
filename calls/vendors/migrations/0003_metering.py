import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("vendors", "0002_ledger"),
    ]

    operations = [
        migrations.AddField(
            model_name="dailycap",
            name="real_dollars",
            field=models.DecimalField(
                blank=True,
                decimal_places=4,
                help_text="Their own ceiling, past which callers are turned away. If empty, they share the cap with test calls.",
                max_digits=12,
                null=True,
                validators=[django.core.validators.MinValueValidator(0)],
                verbose_name="$ a day for real callers",
            ),
        ),
        migrations.AddField(
            model_name="ledgerentry",
            name="cached_audio_tokens",
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="ledgerentry",
            name="cached_text_tokens",
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="ledgerentry",
            name="on_paid_servers",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="ledgerentry",
            name="spoken_chars",
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="ledgerentry",
            name="transcribed_s",
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="price",
            name="cached_audio_tokens",
            field=models.DecimalField(
                blank=True,
                decimal_places=4,
                help_text="Empty assumes a tenth of the fresh price.",
                max_digits=12,
                null=True,
                validators=[django.core.validators.MinValueValidator(0)],
                verbose_name="$ a million cached audio tokens",
            ),
        ),
        migrations.AddField(
            model_name="price",
            name="cached_text_tokens",
            field=models.DecimalField(
                blank=True,
                decimal_places=4,
                help_text="Empty assumes a tenth of the fresh price.",
                max_digits=12,
                null=True,
                validators=[django.core.validators.MinValueValidator(0)],
                verbose_name="$ a million cached text tokens",
            ),
        ),
        migrations.AddField(
            model_name="price",
            name="spoken_chars",
            field=models.DecimalField(
                blank=True,
                decimal_places=4,
                help_text="Only for a paid speech server.",
                max_digits=12,
                null=True,
                validators=[django.core.validators.MinValueValidator(0)],
                verbose_name="$ a million characters spoken",
            ),
        ),
        migrations.AddField(
            model_name="price",
            name="transcribed_minutes",
            field=models.DecimalField(
                blank=True,
                decimal_places=4,
                help_text="Only for a paid transcription server.",
                max_digits=12,
                null=True,
                validators=[django.core.validators.MinValueValidator(0)],
                verbose_name="$ a minute transcribed",
            ),
        ),
    ]
