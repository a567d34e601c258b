from django.db import migrations

# In SQL, so that a secret moves as it is, even one that today's key cannot read.
MOVE = """
INSERT INTO alerts_destination (workspace_id, kind, address, secret)
SELECT workspace_id, 'webhook', url, secret FROM tuning_webhook ORDER BY id
"""


class Migration(migrations.Migration):
    dependencies = [("tuning", "0005_agents"), ("alerts", "0001_initial")]

    operations = [
        migrations.RunSQL(MOVE, migrations.RunSQL.noop),
        migrations.RemoveField(model_name="watch", name="webhook_attempts_left"),
        migrations.DeleteModel(name="Webhook"),
    ]
