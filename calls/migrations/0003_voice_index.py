from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0002_list_indexes"),
        ("profiles", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                models.F("snapshot__scenario__contact_id"),
                condition=models.Q(("source", "scripted")),
                name="calls_by_voice",
            ),
        ),
    ]
