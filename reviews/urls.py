from django.urls import path

from reviews.pages import views

app_name = "reviews"
urlpatterns = [
    path("lab/import/", views.upload, name="upload"),
    path("lab/reviews/<uuid:pk>/", views.review, name="call"),
    path("lab/reviews/<uuid:pk>/progress/", views.progress, name="progress"),
    path("lab/reviews/<uuid:pk>/findings/<int:number>/draft/", views.to_draft, name="to_draft"),
    path("lab/reviews/<uuid:pk>/relabel/", views.relabel, name="relabel"),
    path("lab/reviews/<uuid:pk>/again/", views.review_again, name="again"),
    path("lab/reviews/<uuid:pk>/opinion/", views.ask_opinion, name="opinion"),
]
