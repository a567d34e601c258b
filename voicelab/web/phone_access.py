"""HTTPS on the local network, which a phone's browser demands before it gives a page the microphone."""

import ipaddress
import re
import socket
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO

import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID
from django.core.management import CommandError

from voicelab.runtime.processes.supervisor import Child
from voicelab.storage.home import Home

DEFAULT_HTTPS_PORT = 8443
VALID_FOR = timedelta(days=800)  # Apple's devices refuse a server certificate valid for over 825 days.
RENEW_BEFORE = timedelta(days=30)
VIRTUAL_INTERFACES = ("docker", "br-", "veth", "virbr", "vmnet")


@dataclass(frozen=True)
class PhoneAccess:
    address: str
    port: int
    folder: Path

    @classmethod
    def prepare(cls, home: Home, address: str, port: int) -> "PhoneAccess":
        """Use the given address or find one, and make sure that it has a current certificate."""
        address = address.lower() or private_address()
        if address == "0.0.0.0" or not re.fullmatch(r"[a-z0-9][a-z0-9.-]*", address):
            raise CommandError(f"--https takes the IPv4 address or host name that a phone would open, not {address!r}.")
        access = cls(address, port, home.path / "https" / address)
        if not access.server_file.exists() or access._expiry() < datetime.now(UTC) + RENEW_BEFORE:
            access._issue()
        return access

    @property
    def url(self) -> str:
        return f"https://{self.address}:{self.port}"

    @property
    def server_file(self) -> Path:
        return self.folder / "server.pem"

    @property
    def authority_file(self) -> Path:
        return self.folder / "voice-lab.crt"

    def web_server(self, output: IO[str]) -> Child:
        options = ["--host", self.address, "--port", str(self.port), "--certificate", str(self.server_file)]
        # HSTS covers every port of a host name, so it would lock browsers out of this computer's other servers.
        variables = {"PUBLIC_URL": self.url, "SECURE_HSTS_SECONDS": "0"}
        return Child("HTTPS server", ["voicelab", "web", *options], output, variables)

    def instructions(self) -> list[str]:
        return [
            "",
            f"On a phone on the same network, open {self.url}",
            f"  First send it {self.authority_file} and trust that certificate in its settings.",
        ]

    def _expiry(self) -> datetime:
        return x509.load_pem_x509_certificate(self.server_file.read_bytes()).not_valid_after_utc

    def _issue(self) -> None:
        """The authority signs this one certificate and its key is never saved, so it can vouch for no other site."""
        authority_key, server_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        signs_certificates = x509.KeyUsage(False, False, False, False, False, True, False, False, False)
        authority = (
            _certificate("Voice Lab authority", authority_key, authority_key)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(signs_certificates, critical=True)
            .sign(authority_key, hashes.SHA256())
        )
        server = (
            _certificate("Voice Lab", server_key, authority_key)
            .add_extension(x509.SubjectAlternativeName([_general_name(self.address)]), critical=False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .sign(authority_key, hashes.SHA256())
        )
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.authority_file.write_bytes(authority.public_bytes(Encoding.PEM))
        key = server_key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        self.server_file.write_bytes(key + server.public_bytes(Encoding.PEM))


def private_address() -> str:
    addresses = [
        entry.address
        for interface, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family == socket.AF_INET and not interface.startswith(VIRTUAL_INTERFACES) and _is_on_lan(entry.address)
    ]
    if len(addresses) != 1:
        found = ", ".join(addresses) or "none"
        raise CommandError(
            f"Say which address a phone should open: `--https ADDRESS`. Private addresses here: {found}."
        )
    return addresses[0]


def _is_on_lan(text: str) -> bool:
    address = ipaddress.ip_address(text)
    return address.is_private and not (address.is_loopback or address.is_link_local)


def _general_name(address: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(address))
    except ValueError:
        return x509.DNSName(address)


def _certificate(
    name: str, key: ec.EllipticCurvePrivateKey, authority_key: ec.EllipticCurvePrivateKey
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)]))
        .issuer_name(x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Voice Lab authority")]))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + VALID_FOR)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), critical=False)
    )
