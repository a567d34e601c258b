from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rerank", "0003_one_lease"),
    ]

    operations = [
        migrations.AddField(
            model_name="modelserver",
            name="voice",
            field=models.CharField(
                blank=True,
                help_text="Another server's speech only. Used where a profile names none; alloy if empty.",
                max_length=200,
            ),
        ),
    ]
