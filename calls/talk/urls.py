from django.urls import path

from calls.talk import views

app_name = "talk"
urlpatterns = [
    path("lab/talk/", views.talk, name="talk"),
    path("lab/talk/arrived/<uuid:upload_id>/", views.arrived, name="arrived"),
    path("lab/talk/contacts/", views.contacts, name="contacts"),
    path("lab/talk/line/", views.line, name="line"),
    path("lab/talk/timelines/<uuid:pk>/", views.timelines, name="timelines"),
    path("lab/traces/", views.traces, name="traces"),
    path("lab/watch/", views.watch, name="watch"),
]
