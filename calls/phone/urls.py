from django.urls import path

from calls.phone import hooks, views

app_name = "phone"
urlpatterns = [
    path("lab/my-phone/", views.my_phone, name="my_phone"),
    path("twilio/voice/", hooks.voice, name="voice"),
    path("twilio/status/", hooks.status, name="status"),
]
