from django.urls import path

from reviews.alerts import api

app_name = "alerts"
urlpatterns = [path("api/alerts/", api.Alerts.as_view(), name="api_alerts")]
