import pytest
from starlette.responses import Response

from tests.isolation.rows import OURS, THEIRS, populate
from tests.support.servers import serve_asgi


@pytest.fixture(scope="package")
def empty_model_server():
    with serve_asgi(Response(status_code=404)) as url:
        yield f"{url}/v1"


@pytest.fixture
def member(transactional_db, empty_model_server, settings):
    """Our administrator. The rows are committed, because some routes read them from other threads."""
    settings.MODEL_SERVER_URL = empty_model_server
    populate(THEIRS)
    return populate(OURS)
