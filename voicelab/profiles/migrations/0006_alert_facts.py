from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("profiles", "0005_agents"),
    ]

    operations = [
        migrations.AddField(
            model_name="needsyouitem",
            name="facts",
            field=models.JSONField(blank=True, default=dict),
        ),
    ]
