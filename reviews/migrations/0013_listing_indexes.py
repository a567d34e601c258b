from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0011_listing_indexes"),
        ("profiles", "0007_demo_workspace"),
        ("reviews", "0012_finding_codes_by_function"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="review",
            name="reviews_rev_workspa_c9f4b0_idx",
        ),
        migrations.RemoveIndex(
            model_name="review",
            name="reviews_rev_workspa_ffa371_idx",
        ),
        migrations.RemoveIndex(
            model_name="review",
            name="reviews_rev_workspa_c13984_idx",
        ),
        migrations.AddField(
            model_name="review",
            name="tags",
            field=models.TextField(default="[]"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("is_latest", True)),
                fields=["workspace", "call", "verdict", "score", "median_wait_s", "cut_ins", "is_latest"],
                name="reviews_listed",
            ),
        ),
    ]
