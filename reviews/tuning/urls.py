from django.urls import path

from reviews.tuning import api, views

app_name = "tuning"
urlpatterns = [
    path("lab/tune/", views.tune, name="tune"),
    path("lab/experiment/", views.experiment, name="experiment"),
    path("lab/what-if/", views.what_if, name="what_if"),
    path("lab/prompt-prices/", views.prices, name="prompt_prices"),
    path("lab/runs/<int:pk>/", views.run, name="run"),
    path("lab/reviews/<uuid:pk>/scenario/", views.capture, name="capture"),
    path("api/what-if/", api.Replay.as_view()),
    path("api/prompt-prices/", api.PromptPrices.as_view()),
    path("api/calls/<uuid:pk>/scenario/", api.Capture.as_view()),
    path("api/runs/", api.Runs.as_view()),
    path("api/runs/tune/", api.start_tuning),
    path("api/runs/experiment/", api.start_experiment),
    path("api/runs/suite/", api.start_suite),
    path("api/runs/measure/", api.start_measuring),
    path("api/runs/<int:pk>/", api.OneRun.as_view()),
    path("api/runs/<int:pk>/cancel/", api.Cancel.as_view()),
    path("api/runs/<int:pk>/junit/", api.Junit.as_view()),
]
