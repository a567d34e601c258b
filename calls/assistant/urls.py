from django.urls import path

from calls.assistant import views
from calls.assistant.api import chat, media, stages

app_name = "turns"
urlpatterns = [
    path("api/chat/", chat.TurnView.as_view(), name="chat"),
    path("api/chat/abilities/", chat.AbilitiesView.as_view(), name="abilities"),
    path("api/chat/compact/", chat.CompactionView.as_view(), name="compact"),
    path("api/chat/conversations/<uuid:conversation_id>/", chat.ConversationView.as_view(), name="conversation"),
    path("api/chat/photos/", media.PhotoView.as_view(), name="photos"),
    path("api/chat/recordings/", media.TakeView.as_view(), name="recordings"),
    path("api/chat/recordings/<uuid:recording_id>/archive/", media.ArchiveView.as_view(), name="archive"),
    path("api/chat/speech/", media.SpeechView.as_view(), name="speech"),
    path("api/chat/stage/<uuid:conversation_id>", stages.StageView.as_view(), name="stage"),
    path("api/chat/stage/<uuid:conversation_id>/", stages.StageView.as_view(schema=None)),
    path("api/chat/timeline/", stages.LatencyView.as_view(), name="timeline"),
    path("lab/takes/<uuid:pk>/", views.recording, name="recording"),
    path("lab/photos/<slug:sha256>/", views.photo, name="photo"),
]
