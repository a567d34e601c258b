from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("turns", "0003_plural_names")]

    operations = [
        migrations.AddField(model_name="turnrecord", name="facts", field=models.JSONField(blank=True, null=True)),
    ]
