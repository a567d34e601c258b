from django.urls import path

from reviews.arrivals import hooks

app_name = "arrivals"
urlpatterns = [path("hooks/platforms/<int:pk>/", hooks.webhook, name="webhook")]
