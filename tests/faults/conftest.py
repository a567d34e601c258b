import psycopg
import pytest

from tests.faults.rig import BreakableLab, Witness
from tests.support.backends import running_backends
from tests.support.threads import in_thread
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def distributed_lab(tmp_path_factory):
    """On servers of its own, `postgres`, `redis` and `s3`, which tests stop and start."""
    with running_backends() as servers:
        variables = servers.new_variables()
        with BreakableLab(tmp_path_factory.mktemp("faults") / "home", **variables) as lab:
            lab.postgres, lab.redis, lab.s3 = servers.postgres, servers.redis, servers.s3
            lab.connect = lambda: psycopg.connect(variables["DATABASE_URL"])
            yield lab


@pytest.fixture
def lab(distributed_lab):
    """Healthy before each test, and again after it with no help."""
    wait_until(distributed_lab.healthy, "the Lab to be healthy")
    logged_chars = len(distributed_lab.output)
    yield distributed_lab
    print(distributed_lab.output[logged_chars:])
    wait_until(distributed_lab.healthy, "the Lab to recover")


@pytest.fixture
def agent():
    agent = Witness()
    with in_thread(agent) as agent.url:
        yield agent
