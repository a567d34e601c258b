from django.conf import settings
from django.db import migrations, models

from voicelab.storage.word_index import index_words


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0001_initial"),
        ("profiles", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="call",
            name="calls_call_workspa_2edbf4_idx",
        ),
        migrations.RemoveIndex(
            model_name="call",
            name="calls_call_created_bce184_idx",
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["workspace", "-created_at", "-id"], name="calls_call_workspa_e3c82d_idx"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["-created_at", "-id"], name="calls_call_created_f5f120_idx"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["label"], name="calls_call_label_d4c78e_idx"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                fields=["workspace", "status", "source", "is_test"], name="calls_call_workspa_419645_idx"
            ),
        ),
        index_words("calls_call", "label"),
    ]
