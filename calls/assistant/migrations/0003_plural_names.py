from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("turns", "0002_list_indexes"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="finishedentry",
            options={"verbose_name_plural": "finished entries"},
        ),
    ]
