import pytest

from tests.isolation.rows import OURS, THEIRS, populate


@pytest.fixture
def member(transactional_db):
    """Our administrator. The rows are committed, because some routes read them from other threads."""
    populate(THEIRS)
    return populate(OURS)
