from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("profiles", "0007_demo_workspace"),
        ("turns", "0004_facts_of_a_turn"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="turnrecord",
            name="turns_turnr_created_c65f16_idx",
        ),
        migrations.AddIndex(
            model_name="turnrecord",
            index=models.Index(fields=["workspace", "created_at", "id"], name="turns_turnr_workspa_30d6ee_idx"),
        ),
    ]
