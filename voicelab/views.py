from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from voicelab.navigation import links_for


def first_page(request: HttpRequest) -> HttpResponse:
    """The Lab opens on the first entry of its sidebar."""
    links = links_for(request)
    return redirect(links[0]["link"]) if links else admin.site.index(request)
