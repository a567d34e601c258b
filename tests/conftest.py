import os

import pytest
from django.core.cache import cache
from hypothesis import HealthCheck, settings

pytest_plugins = [
    "tests.support.servers",
    "tests.support.accounts",
    "tests.support.browser",
    "tests.support.hosted.fixtures",
    "tests.support.lab",
    "tests.support.backends",
    "tests.support.scheduling",
    "tests.support.migrated",
]

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")

# Port 0 refuses every connection, so nothing that a test starts can reach a hosted platform, or has a real key for it.
for _platform in ("VAPI", "RETELL", "ELEVENLABS"):
    os.environ |= {f"{_platform}_BASE_URL": "http://127.0.0.1:0", f"{_platform}_API_KEY": ""}

DATABASE_FIXTURES = {"db", "transactional_db"}
SLOW_FIXTURES = {"lab", "model_server", "open_page"}


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


def pytest_configure(config):
    config.addinivalue_line("markers", "both_modes: CI runs it again on PostgreSQL, Redis and S3 storage")
    config.addinivalue_line("markers", "embedded_only: about SQLite itself, so never run in both modes")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Every quick test that touches the database runs in both modes. A slow one opts in with the marker."""
    for item in items:
        if item.get_closest_marker("embedded_only"):
            continue
        fixtures = set(item.fixturenames)
        if (fixtures & DATABASE_FIXTURES or item.get_closest_marker("django_db")) and not fixtures & SLOW_FIXTURES:
            item.add_marker("both_modes")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _refuse_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _refuse_skip((yield), collector.config)


def _refuse_skip(report, config):
    if report.skipped and config.getoption("--no-skips") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"--no-skips forbids this: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def _fresh_rate_limits():
    cache.clear()
