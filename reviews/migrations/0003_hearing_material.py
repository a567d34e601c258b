from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0002_list_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="hearing",
            name="material",
            field=models.TextField(default="{}"),
        ),
    ]
