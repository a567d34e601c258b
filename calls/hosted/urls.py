from django.urls import path

from calls.hosted import views

app_name = "hosted"
urlpatterns = [
    path("lab/drafts/<int:pk>/agents/<int:agent_id>/apply/", views.apply, name="apply"),
    path("lab/platform-changes/<int:pk>/", views.change, name="change"),
]
