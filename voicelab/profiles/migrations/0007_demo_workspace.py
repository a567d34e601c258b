from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("profiles", "0006_alert_facts")]

    operations = [
        migrations.AddField(
            model_name="workspace",
            name="is_demo",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
    ]
