from django.urls import path

from calls.hosted import api, views

app_name = "hosted"
urlpatterns = [
    path("lab/drafts/<int:pk>/agents/<int:agent_id>/apply/", views.apply, name="apply"),
    path("lab/platform-changes/<int:pk>/", views.change, name="change"),
    path("api/drafts/<int:pk>/apply-to-agent/", api.ApplyToAgent.as_view(), name="api_apply"),
    path("api/platform-changes/", api.PlatformChanges.as_view(), name="api_changes"),
    path("api/platform-changes/<int:pk>/undo/", api.UndoOnPlatform.as_view(), name="api_undo"),
]
