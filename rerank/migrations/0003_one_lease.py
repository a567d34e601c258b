from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("rerank", "0002_plural_names")]

    operations = [
        migrations.RenameField("knowledgestate", "leased_until", "lease_until"),
        migrations.AlterField(
            "knowledgestate", "lease_until", models.DateTimeField(blank=True, editable=False, null=True)
        ),
        migrations.RenameField("comparison", "heartbeat_at", "lease_until"),
        migrations.AlterField("comparison", "lease_until", models.DateTimeField(blank=True, editable=False, null=True)),
    ]
