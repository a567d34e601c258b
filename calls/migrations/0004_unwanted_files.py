from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0003_voice_index"),
    ]

    operations = [
        migrations.CreateModel(
            name="UnwantedFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                (
                    "kind",
                    models.CharField(
                        choices=[("file", "File"), ("folder", "Folder"), ("upload", "Upload")], max_length=6
                    ),
                ),
            ],
        ),
    ]
