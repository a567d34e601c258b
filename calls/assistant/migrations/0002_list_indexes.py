from django.db import migrations, models

from voicelab.storage.word_index import index_words


class Migration(migrations.Migration):
    dependencies = [
        ("profiles", "0001_initial"),
        ("turns", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="conversation",
            name="turns_conve_workspa_ba2b1b_idx",
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["workspace", "-active_at", "-id"], name="turns_conve_workspa_0370de_idx"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["-active_at", "-id"], name="turns_conve_active__be7757_idx"),
        ),
        migrations.AddIndex(
            model_name="turnrecord",
            index=models.Index(fields=["created_at", "id", "workspace"], name="turns_turnr_created_c65f16_idx"),
        ),
        migrations.AddIndex(
            model_name="turnrecord",
            index=models.Index(
                fields=["workspace", "outcome", "lane", "from_stranger"], name="turns_turnr_workspa_d600b3_idx"
            ),
        ),
        index_words("turns_turnrecord", "text", "reply"),
    ]
