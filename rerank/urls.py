from django.urls import include, path
from rest_framework.routers import SimpleRouter

from rerank import views
from rerank.api.comparisons import ComparisonViewSet
from rerank.api.knowledge import DocumentViewSet, FactViewSet, MemoryViewSet
from rerank.api.picks import PicksView

router = SimpleRouter(use_regex_path=False)
router.register("facts", FactViewSet, "api-fact")
router.register("memories", MemoryViewSet, "api-memory")
router.register("files", DocumentViewSet, "api-file")
router.register("comparisons", ComparisonViewSet, "api-comparison")

app_name = "rerank"
urlpatterns = [
    path("lab/settings/", views.settings_page, name="settings"),
    path("lab/compare-rerankers/", views.compare_page, name="compare"),
    path("lab/knowledge/import/", views.import_page, name="import"),
    path("api/rerank/picks/", PicksView.as_view(), name="api-picks"),
    path("api/rerank/", include(router.urls)),
]
