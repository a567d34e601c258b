from django.urls import URLPattern

app_name = "rerank"
urlpatterns: list[URLPattern] = []
