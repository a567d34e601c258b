from django.urls import path

from calls import views
from calls.agents.api import Agents
from calls.scenarios import views as scenario_views

app_name = "calls"
urlpatterns = [
    path("api/agents/", Agents.as_view(), name="api_agents"),
    path("lab/place-call/", views.place, name="place"),
    path("lab/live/<uuid:pk>/", views.live, name="live"),
    path("lab/live/<uuid:pk>/progress/", views.progress, name="progress"),
    path("lab/live/<uuid:pk>/hang-up/", views.hang_up, name="hang_up"),
    path("lab/recordings/<uuid:pk>/", views.recording, name="recording"),
    path("lab/steps/<int:pk>/recording/", scenario_views.step_recording, name="step_recording"),
    path("lab/steps/<int:pk>/speech/", scenario_views.step_speech, name="step_speech"),
    path("lab/scenarios/<int:pk>/noise/", scenario_views.noise, name="scenario_noise"),
]
