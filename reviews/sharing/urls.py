from django.urls import path

from reviews.sharing import views

app_name = "sharing"
urlpatterns = [
    path("lab/share/", views.share, name="share"),
    path("lab/share/report/", views.download, name="download"),
    path("lab/links/", views.links, name="links"),
    path("lab/links/<uuid:pk>/revoke/", views.revoke, name="revoke"),
    path("shared/<str:token>/", views.shared, name="shared"),
]
