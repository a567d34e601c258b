from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404

from calls.assistant.models import Upload
from voicelab.web.downloads import ranged_response
from voicelab.workspaces.access import lab_page, visible_rows


@lab_page
def recording(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    recordings = visible_rows(request, Upload).exclude(kind=Upload.Kind.PHOTO)
    return ranged_response(request, get_object_or_404(recordings, pk=pk).file)


@lab_page
def photo(request: HttpRequest, sha256: str) -> HttpResponse:
    found = get_object_or_404(visible_rows(request, Upload).filter(sha256=sha256)[:1])
    with found.file.open("rb") as file:
        return HttpResponse(file.read(), content_type=found.media_type)
