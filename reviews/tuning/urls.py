from django.urls import path

from reviews.tuning import views
from reviews.tuning.api import past_calls, runs, scenarios
from reviews.tuning.suites import views as suite_views

app_name = "tuning"
urlpatterns = [
    path("lab/versions/", views.versions, name="versions"),
    path("lab/tune/", views.tune, name="tune"),
    path("lab/experiment/", views.experiment, name="experiment"),
    path("lab/what-if/", views.what_if, name="what_if"),
    path("lab/prompt-prices/", views.prices, name="prompt_prices"),
    path("lab/runs/<int:pk>/", views.run, name="run"),
    path("lab/reviews/<uuid:pk>/scenario/", views.capture, name="capture"),
    path("lab/scenarios/import/", suite_views.import_page, name="import_scenarios"),
    path("lab/scenarios/export/", suite_views.export, name="export_scenarios"),
    path("lab/suite-callers/<int:pk>/noise/", suite_views.caller_noise, name="caller_noise"),
    path("api/scenarios/", scenarios.Scenarios.as_view()),
    path("api/scenarios/import/", scenarios.ImportScenarios.as_view()),
    path("api/scenarios/export/", scenarios.ExportScenarios.as_view()),
    path("api/what-if/", past_calls.Replay.as_view()),
    path("api/prompt-prices/", past_calls.PromptPrices.as_view()),
    path("api/calls/<uuid:pk>/scenario/", past_calls.Capture.as_view()),
    path("api/runs/", runs.Runs.as_view()),
    path("api/runs/tune/", runs.start_tuning),
    path("api/runs/experiment/", runs.start_experiment),
    path("api/runs/suite/", runs.start_suite),
    path("api/runs/measure/", runs.start_measuring),
    path("api/runs/<int:pk>/", runs.OneRun.as_view()),
    path("api/runs/<int:pk>/cancel/", runs.Cancel.as_view()),
    path("api/runs/<int:pk>/junit/", runs.Junit.as_view()),
]
