from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0011_listing_indexes"),
        ("profiles", "0007_demo_workspace"),
        ("search", "0001_initial"),
        ("turns", "0005_turns_by_time"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(condition=models.Q(("call__isnull", False)), fields=["id"], name="passages_of_calls"),
        ),
    ]
