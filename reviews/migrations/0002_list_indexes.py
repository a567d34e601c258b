from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0002_list_indexes"),
        ("profiles", "0001_initial"),
        ("reviews", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="review",
            name="reviews_rev_workspa_4f1126_idx",
        ),
        migrations.RemoveIndex(
            model_name="review",
            name="reviews_rev_called__eaeca2_idx",
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("is_latest", True)),
                fields=["workspace", "-called_at", "-id"],
                name="reviews_of_workspace",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("is_latest", True)), fields=["-called_at", "-id"], name="reviews_by_time"
            ),
        ),
    ]
