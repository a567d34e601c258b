import errno
import os
import signal
import sys
import threading
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management import CommandError, call_command

from voicelab.runtime.first_run import give_first_password, prepare_home
from voicelab.runtime.processes.locks import owner_of, try_to_own
from voicelab.runtime.processes.services import SERVICE_CHECKS, supervised_services, wait_for
from voicelab.runtime.processes.supervisor import Child
from voicelab.storage.home import Home
from voicelab.terminal import LabCommand
from voicelab.web.network import DEFAULT_PORT, LOOPBACK, free_port, port_number
from voicelab.web.phone_access import DEFAULT_HTTPS_PORT, PhoneAccess


class Command(LabCommand):
    help = "Run the Lab: its web pages and API, its workers and the built-in model server. Ctrl-C stops them all."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=port_number, default=DEFAULT_PORT, help="default: %(default)s")
        parser.add_argument(
            "--https",
            nargs="?",
            const="",
            metavar="ADDRESS",
            help="also serve HTTPS to your network, for a phone (default: this computer's private IPv4 address)",
        )
        parser.add_argument("--https-port", type=port_number, default=DEFAULT_HTTPS_PORT, help="default: %(default)s")

    def handle(self, *, port: int, https: str | None, https_port: int, **options: Any) -> None:
        home = Home(settings.VOICELAB_HOME)
        home.create()
        # SIGINT too, because a shell starts its background jobs with it ignored.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        with suppress(KeyboardInterrupt), try_to_own(home, f"`voicelab up` at http://{LOOPBACK}:{port}") as owned:
            if not owned:
                raise CommandError(
                    f"{home.path} is in use by {owner_of(home)}. "
                    "Use that Lab, stop it, or set VOICELAB_HOME to another folder to run a second one."
                )
            _require_free(LOOPBACK, port, "--port")
            phone = None
            if https is not None:
                phone = PhoneAccess.prepare(home, https, https_port)
                _require_free(phone.address, https_port, "--https-port")
            self._serve(home, port, phone)
        self.stdout.write("Voice Lab has stopped.")

    def _serve(self, home: Home, port: int, phone: PhoneAccess | None) -> None:
        self._say([f"Starting Voice Lab with its data in {home.path}"])
        if os.geteuid() == 0:
            self._say(["It is running as root, which it does not need. An ordinary user is safer."])
        with supervised_services(home, sys.stderr) as supervisor:
            supervisor.add(Child("web server", ["voicelab", "web", "--port", str(port)], sys.stderr))
            listeners = [(LOOPBACK, port)]
            if phone:
                supervisor.add(phone.web_server(sys.stderr))
                listeners.append((phone.address, phone.port))
            wait_for(supervisor, ["model_server"], "above")
            call_command("demo")
            wait_for(supervisor, SERVICE_CHECKS, "above", listeners)
            self._say(["", f"Voice Lab is running at http://{LOOPBACK}:{port}", *_sign_in_lines()])
            self._say([*(phone.instructions() if phone else []), "", "Press Ctrl-C to stop."])
            home.starting_file.unlink()
            threading.Event().wait()

    def _say(self, lines: list[str]) -> None:
        self.stdout.write("\n".join(lines) + "\n")
        self.stdout.flush()


def _sign_in_lines() -> list[str]:
    _workspace, administrator = prepare_home()
    name = administrator.username
    if password := give_first_password(administrator):
        return [f"  Username: {name}", f"  Password: {password}", "  Save it now: it is shown only once."]
    return [f"  Sign in as {name}. To set a new password, run `voicelab changepassword {name}`."]


def _require_free(host: str, port: int, option: str) -> None:
    try:
        free_port(port, host)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            problem = f"Port {port} is already in use. Stop the program that holds it, or choose"
        else:
            problem = f"Cannot listen on {host}, port {port}: {error.strerror}. Check the address, or choose"
        raise CommandError(f"{problem} another port with `voicelab up {option} N`.") from error
