import socket
from types import SimpleNamespace

import psutil
import pytest
from django.core.management import CommandError

from voicelab.storage.home import Home
from voicelab.web import phone_access
from voicelab.web.phone_access import PhoneAccess, private_address


def with_interfaces(monkeypatch, **addresses):
    found = {name: [SimpleNamespace(family=socket.AF_INET, address=address)] for name, address in addresses.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: found)


def test_the_one_address_on_the_local_network_is_chosen(monkeypatch):
    with_interfaces(monkeypatch, lo="127.0.0.1", docker0="172.17.0.1", eth0="8.8.8.8", wlan0="192.168.1.20")

    assert private_address() == "192.168.1.20"


def test_two_networks_are_listed_and_not_guessed_between(monkeypatch):
    with_interfaces(monkeypatch, eth0="10.0.0.5", wlan0="192.168.1.20")

    with pytest.raises(CommandError, match=r"10\.0\.0\.5, 192\.168\.1\.20"):
        private_address()


@pytest.mark.parametrize("address", ["0.0.0.0", "https://lab.local", "../elsewhere"])
def test_what_a_phone_cannot_open_is_refused(tmp_path, address):
    with pytest.raises(CommandError, match="IPv4 address or host name"):
        PhoneAccess.prepare(Home(tmp_path), address, 8443)


def test_a_certificate_is_kept_until_it_nears_its_end(tmp_path, monkeypatch):
    def authority():
        return PhoneAccess.prepare(Home(tmp_path), "lab.local", 8443).authority_file.read_text()

    first = authority()
    assert authority() == first

    monkeypatch.setattr(phone_access, "RENEW_BEFORE", phone_access.VALID_FOR)
    assert authority() != first
