from django.contrib import admin
from django.urls import include, path
from django.utils.html import format_html
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView

from voicelab.runtime.discovery import modules_named
from voicelab.web import views
from voicelab.web.forms.unsent import send_again

# On a phone, a list leaves such cells out.
admin.site.empty_value_display = format_html('<span class="lab-unset">{}</span>', "\N{EN DASH}")

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("healthz", views.healthz, name="healthz"),
    path("healthz/ready", views.healthz, {"checks": ["database", "broker"]}),
    path("healthz/live", views.healthz, {"checks": []}),
    path("metrics", views.MetricsView.as_view(), name="metrics"),
    path("lab/unsent/", send_again, name="unsent"),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    *(path("", include(module)) for module in modules_named("urls")),
    path("admin/", admin.site.admin_view(views.first_page)),
    path("admin/", admin.site.urls),
]

handler400 = "voicelab.web.errors.bad_request"
handler403 = "voicelab.web.errors.forbidden"
handler404 = "voicelab.web.errors.not_found"
handler500 = "voicelab.web.errors.server_error"
