from django.db.models import QuerySet
from rest_framework import generics, serializers

from voicelab.workspaces.access import current_workspace
from voicelab.workspaces.models import NeedsYouItem
from voicelab.workspaces.needs_you import open_items


class AlertSerializer(serializers.ModelSerializer[NeedsYouItem]):
    id = serializers.CharField(source="key", help_text="As sent to a webhook.")
    kind = serializers.CharField(help_text="Such as drift, regression, suite or connection.")
    url = serializers.CharField(source="link", allow_blank=True, help_text="Its page, as a path.")
    facts = serializers.DictField(help_text="For a drift: agent, since, changes, version, stage and calls.")

    class Meta:
        model = NeedsYouItem
        fields = ["id", "kind", "title", "detail", "url", "setting", "raised_at", "times_raised", "facts"]


class Alerts(generics.ListAPIView[NeedsYouItem]):
    """The alerts that Needs you shows, newest first. Those that are snoozed, dismissed or over are left out."""

    queryset = NeedsYouItem.objects.none()
    serializer_class = AlertSerializer

    def get_queryset(self) -> QuerySet[NeedsYouItem]:
        return open_items(current_workspace(self.request)).order_by("-raised_at", "-pk")
