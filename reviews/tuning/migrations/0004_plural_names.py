from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("tuning", "0003_stored_results"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="watch",
            options={"verbose_name_plural": "regression watches"},
        ),
    ]
