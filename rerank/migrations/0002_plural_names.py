from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("rerank", "0001_initial"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="recentquery",
            options={"verbose_name_plural": "recent queries"},
        ),
    ]
