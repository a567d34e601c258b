import pytest

from tests.upgrades.release import ARCHIVES, Release


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name.removesuffix(".tar.xz"))
def release(request, tmp_path):
    return Release(request.param, tmp_path / "release")
