from django.urls import path

from reviews.overview import views

app_name = "overview"
urlpatterns = [
    path("lab/home/", views.home, name="home"),
    path("lab/agents/<int:pk>/", views.agent, name="agent"),
    path("lab/needs-you/", views.needs_you, name="needs_you"),
]
