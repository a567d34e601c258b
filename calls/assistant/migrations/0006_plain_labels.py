from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("turns", "0005_turns_by_time"),
    ]

    operations = [
        migrations.AlterField(
            model_name="conversation",
            name="kind",
            field=models.CharField(
                choices=[("chat", "Chat"), ("call", "Call"), ("outside", "Your own agent")], max_length=10
            ),
        ),
        migrations.AlterField(
            model_name="turnrecord",
            name="lane",
            field=models.CharField(
                choices=[("written", "Written"), ("voice", "Spoken")], max_length=10, verbose_name="mode"
            ),
        ),
    ]
