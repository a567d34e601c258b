from typing import Any

from django.db import migrations, models
from django.utils import timezone


def revoke_tokens_of_those_who_left(apps: Any, schema_editor: Any) -> None:
    memberships = apps.get_model("profiles", "Membership").objects
    is_member = models.Exists(memberships.filter(user=models.OuterRef("user"), workspace=models.OuterRef("workspace")))
    may_enter = models.Q(user__is_active=True) & (models.Q(user__is_superuser=True) | is_member)
    apps.get_model("profiles", "ApiToken").objects.filter(~may_enter, revoked_at=None).update(revoked_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [
        ("profiles", "0001_initial"),
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="SealedForm",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("sealed", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.AlterField(
            model_name="membership",
            name="role",
            field=models.CharField(
                choices=[("viewer", "Viewer"), ("operator", "Operator"), ("administrator", "Administrator")],
                default="operator",
                help_text="Viewers read. Operators also edit drafts and place calls. Administrators also change live profiles, lines, members and tokens, and delete calls.",
                max_length=16,
            ),
        ),
        migrations.RunPython(revoke_tokens_of_those_who_left, migrations.RunPython.noop),
    ]
