"""Serves stored audio by byte range, which a browser needs in order to seek."""

import asyncio
import mimetypes
import re
from collections.abc import AsyncIterator
from http import HTTPStatus

from django.core.files.storage import Storage
from django.db.models.fields.files import FieldFile
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

BLOCK_BYTES = 256 * 1024
ONE_RANGE = re.compile(r"bytes=(\d{1,15})-(\d{0,15})|bytes=-(\d{1,15})")


def ranged_response(request: HttpRequest, file: FieldFile) -> HttpResponseBase:
    name = file.name or ""
    if not file.storage.exists(name):
        raise Http404("The recording is missing from storage.")
    size = file.size
    # HTTP lets a server ignore a range that it does not understand and send the whole.
    asked = ONE_RANGE.fullmatch(request.headers.get("Range", ""))
    start, stop = _span(asked, size) if asked else (0, size)
    if asked and start >= stop:
        return HttpResponse(
            status=HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE, headers={"Content-Range": f"bytes */{size}"}
        )
    # An uploaded file's name must not be able to make the browser treat it as a page.
    guessed = mimetypes.guess_type(name)[0] or ""
    content_type = guessed if guessed.startswith(("audio/", "video/")) else "application/octet-stream"
    response = StreamingHttpResponse(_blocks(file.storage, name, start, stop), content_type=content_type)
    response["Accept-Ranges"], response["Content-Length"] = "bytes", stop - start
    if asked:
        response.status_code = HTTPStatus.PARTIAL_CONTENT
        response["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    return response


def _span(asked: re.Match[str], size: int) -> tuple[int, int]:
    first, last, tail = asked.groups()
    if tail:
        return max(0, size - int(tail)), size
    return int(first), min(size, int(last) + 1) if last else size


async def _blocks(storage: Storage, name: str, start: int, stop: int) -> AsyncIterator[bytes]:
    """Asynchronous, because under ASGI Django reads a synchronous iterator wholly into memory."""
    with await asyncio.to_thread(storage.open, name) as file:
        await asyncio.to_thread(file.seek, start)
        for at in range(start, stop, BLOCK_BYTES):
            yield await asyncio.to_thread(file.read, min(BLOCK_BYTES, stop - at))
