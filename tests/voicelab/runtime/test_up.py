"""`voicelab up` as it is installed: from a built wheel, outside the checkout."""

import re
import signal
import socket
import ssl
import subprocess
import sys
import zipfile

import httpx
import psutil
import pytest

from tests.support import CHECKOUT
from tests.support.browser import PHONE, log_in
from tests.support.lab import Lab, is_gone
from tests.support.waiting import wait_until
from voicelab.web.network import LOOPBACK, free_port


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder into which a freshly built wheel is unpacked."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


@pytest.fixture(scope="module")
def own_lab(installed, tmp_path_factory):
    """Running with HTTPS for a phone, in a home that `voicelab token` made."""
    lab = Lab(tmp_path_factory.mktemp("up") / "home", PYTHONPATH=str(installed))
    assert lab.token
    lab.https_url = f"https://{LOOPBACK}:{(port := free_port())}"
    lab.start("--https", LOOPBACK, "--https-port", port)
    yield lab
    lab.stop()


def test_a_new_lab_places_its_first_call_by_itself(own_lab):
    [first] = own_lab.api.get("/api/calls/").json()["results"]

    wait_until(lambda: own_lab.api.get(f"/api/calls/{first['id']}/").json()["duration_s"], "the call to be answered")
    own_lab.api.post(f"/api/calls/{first['id']}/hang-up/").raise_for_status()


def test_the_wheel_holds_every_template_and_static_file(installed, own_lab):
    static_files = [path for package in ("voicelab", "rerank", "calls", "reviews") for path in _static_in(package)]
    templates = [path.relative_to(CHECKOUT) for path in (CHECKOUT / "templates").rglob("*.html")]

    where = own_lab.run("shell", "--no-imports", "-c", "import voicelab; print(voicelab.__file__)").stdout
    assert where.startswith(str(installed))
    assert static_files
    assert [path for path in static_files if not own_lab.api.get(f"/static/{path}").is_success] == []
    assert [path for path in templates if not (installed / "voicelab" / path).is_file()] == []


def _static_in(package):
    folders = (CHECKOUT / package).rglob("static")
    return [path.relative_to(folder) for folder in folders for path in folder.rglob("*.*")]


def test_everything_listens_on_loopback_only(own_lab):
    processes = psutil.Process(own_lab.process.pid).children(recursive=True)
    sockets = [connection for process in processes for connection in process.net_connections()]

    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {LOOPBACK}


def test_the_certificate_offered_to_a_phone_verifies_the_https_server(own_lab):
    trusted = ssl.create_default_context(cafile=re.search(r"\S+\.crt", own_lab.output)[0])
    trusted.verify_flags |= ssl.VERIFY_X509_STRICT

    answer = httpx.get(f"{own_lab.https_url}/admin/login/", verify=trusted, trust_env=False, timeout=60)

    assert answer.status_code == 200
    assert "Secure" in answer.headers["set-cookie"]
    assert "strict-transport-security" not in answer.headers


def test_the_printed_password_signs_in_on_a_phone_over_https(own_lab, open_page):
    page = open_page(base_url=own_lab.https_url, viewport=PHONE, ignore_https_errors=True)

    log_in(page, own_lab.password)

    assert page.url.startswith(own_lab.https_url)
    assert page.locator("#nav-sidebar-apps a").count() > 0


def test_a_second_up_names_the_first(own_lab):
    refused = own_lab.run("up", "--port", free_port(), check=False)

    assert refused.returncode == 1
    assert f"{own_lab.url} (process {own_lab.process.pid})" in refused.stderr


def test_a_call_under_another_secret_key_says_so_instead_of_waiting(own_lab):
    refused = Lab(own_lab.home, SECRET_KEY="not the running Lab's").run("call", check=False)

    assert refused.returncode == 1
    assert "has another secret key" in refused.stderr


def test_a_busy_port_says_what_to_do(tmp_path):
    with socket.create_server((LOOPBACK, 0)) as holder:
        refused = Lab(tmp_path / "home").run("up", "--port", holder.getsockname()[1], check=False)

    assert refused.returncode == 1
    assert "already in use" in refused.stderr
    assert "voicelab up --port N" in refused.stderr


def test_a_killed_web_server_comes_back(own_lab):
    killed = own_lab.child("web", str(own_lab.port))

    killed.kill()

    wait_until(lambda: is_gone(killed) and own_lab.healthy(), "a new web server")


def test_ctrl_c_mid_call_stops_everything_and_a_restart_shows_no_password(own_lab):
    call_id = own_lab.api.post("/api/calls/", json={}).json()["id"]
    wait_until(lambda: own_lab.api.get(f"/api/calls/{call_id}/").json()["status"] == "running", "the call to start")
    processes = psutil.Process(own_lab.process.pid).children(recursive=True)

    assert own_lab.stop(signal.SIGINT) == 0
    wait_until(lambda: all(map(is_gone, processes)), "every process to end")

    own_lab.start()
    assert own_lab.output.count("Password:") == 1
    assert own_lab.api.get(f"/api/calls/{call_id}/").is_success
