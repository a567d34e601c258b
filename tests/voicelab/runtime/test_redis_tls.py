import pytest
import trustme

from tests.support.backends import Redis, find_program
from tests.support.lab import Lab
from voicelab.web.network import LOOPBACK

CONNECT_TO_THE_BROKER = """
from voicelab.runtime.celery import app
for url in {urls!r}:
    try:
        app.connection_for_write(url).ensure_connection(max_retries=0)
        print("connected")
    except Exception as error:
        print(error)
"""


class RedisWithTls(Redis):
    def prepare(self):
        authority = trustme.CA()
        self.authority_file = self.folder / "authority.pem"
        authority.cert_pem.write_to_path(self.authority_file)
        authority.issue_cert(LOOPBACK).private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")

    def command(self):
        listening = ["--bind", LOOPBACK, "--port", "0", "--tls-port", str(self.port), "--tls-auth-clients", "no"]
        identity = ["--tls-cert-file", "server.pem", "--tls-key-file", "server.pem"]
        return [find_program("redis-server"), *listening, *identity, "--save", ""]


@pytest.fixture(scope="module")
def server():
    with RedisWithTls() as server:
        yield server


def test_the_broker_must_show_a_trusted_certificate_for_its_own_name(server, tmp_path):
    untrusted = f"rediss://{LOOPBACK}:{server.port}/0"
    trusted = f"{untrusted}?ssl_ca_certs={server.authority_file}"
    code = CONNECT_TO_THE_BROKER.format(urls=[untrusted, trusted.replace(LOOPBACK, "localhost"), trusted])

    outcomes = Lab(tmp_path / "home", REDIS_URL=untrusted).run("shell", "--no-imports", "-c", code).stdout.splitlines()

    assert "certificate verify failed" in outcomes[0]
    assert "Hostname mismatch" in outcomes[1]
    assert outcomes[2] == "connected"
