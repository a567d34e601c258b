from django.urls import path

from reviews.start import views

app_name = "start"
urlpatterns = [
    path("lab/start/", views.ask, name="ask"),
    path("lab/start/agent/", views.agent, name="agent"),
    path("lab/start/business/", views.business, name="business"),
    path("lab/start/remove-demo/", views.remove_demo, name="remove_demo"),
]
