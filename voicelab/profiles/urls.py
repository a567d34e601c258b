from django.urls import path

from voicelab.profiles.api import views as api
from voicelab.profiles.views import editor, live, transfer
from voicelab.workspaces import views

app_name = "profiles"
urlpatterns = [
    path("lab/drafts/new/", editor.new_draft, name="new_draft"),
    path("lab/drafts/<int:pk>/", editor.draft, name="draft"),
    path("lab/drafts/<int:pk>/apply/", live.apply, name="apply"),
    path("lab/profiles/<int:pk>/", live.profile, name="profile"),
    path("lab/profiles/export/", transfer.export_profiles, name="export"),
    path("lab/profiles/import/", transfer.import_profiles, name="import"),
    path("lab/contacts/import/", transfer.import_contacts, name="import_contacts"),
    path("lab/changes/<int:pk>/", live.change, name="change"),
    path("lab/who-gets-what/", live.who_gets_what, name="who_gets_what"),
    path("lab/workspaces/", views.workspaces, name="workspaces"),
    path("api/profiles/", api.Profiles.as_view(), name="api_profiles"),
    path("api/resolve/", api.Resolve.as_view(), name="api_resolve"),
    path("api/controls/", api.Controls.as_view(), name="api_controls"),
    path("api/drafts/", api.Drafts.as_view(), name="api_drafts"),
    path("api/drafts/<int:pk>/", api.OneDraft.as_view(), name="api_draft"),
    path("api/drafts/<int:pk>/apply/", api.Apply.as_view(), name="api_apply"),
    path("api/changes/", api.Changes.as_view(), name="api_changes"),
    path("api/changes/<int:pk>/undo/", api.Undo.as_view(), name="api_undo"),
]
