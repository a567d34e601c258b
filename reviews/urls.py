from django.urls import path

from reviews.api import outside
from reviews.api import views as api
from reviews.pages import views

app_name = "reviews"
urlpatterns = [
    path("lab/import/", views.upload, name="upload"),
    path("lab/reviews/<uuid:pk>/", views.review, name="call"),
    path("lab/reviews/<uuid:pk>/progress/", views.progress, name="progress"),
    path("lab/reviews/<uuid:pk>/findings/<int:number>/draft/", views.to_draft, name="to_draft"),
    path("lab/reviews/<uuid:pk>/relabel/", views.relabel, name="relabel"),
    path("lab/reviews/<uuid:pk>/sides/", views.choose_sides, name="sides"),
    path("lab/reviews/<uuid:pk>/again/", views.review_again, name="again"),
    path("lab/reviews/<uuid:pk>/opinion/", views.ask_opinion, name="opinion"),
    path("api/calls/", api.Calls.as_view(), name="api_calls"),
    path("api/calls/import/", api.Import.as_view(), name="api_import"),
    path("api/calls/open/", outside.Open.as_view(), name="api_open"),
    path("api/calls/<uuid:pk>/", api.OneCall.as_view(), name="api_call"),
    path("api/calls/<uuid:pk>/events/", outside.Events.as_view(), name="api_events"),
    path("api/calls/<uuid:pk>/recording/", outside.RecordingView.as_view(), name="api_recording"),
    path("api/calls/<uuid:pk>/finish/", outside.Finish.as_view(), name="api_finish"),
    path("api/calls/<uuid:pk>/hang-up/", api.HangUp.as_view(), name="api_hang_up"),
    path("api/calls/<uuid:pk>/relabel/", api.Relabel.as_view(), name="api_relabel"),
    path("api/calls/<uuid:pk>/sides/", api.SidesView.as_view(), name="api_sides"),
]
