from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0005_started_at"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="demoprogress",
            options={"verbose_name_plural": "demo progress"},
        ),
    ]
