"""A TCP relay between the browser and the Lab, which a test can break in the ways that a mobile link does."""

import asyncio
import threading
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from anyio.from_thread import start_blocking_portal

from voicelab.web.network import LOOPBACK


@dataclass
class Fault:
    """The answer to the next `request` is lost from the packet that holds `at`.

    The connection is reset once the Lab has sent `reset_at`. Without that, neither end ever hears of it again.
    """

    request: bytes
    at: bytes
    reset_at: bytes | None
    struck: threading.Event = field(default_factory=threading.Event)


class BadLink:
    def __init__(self, lab_url):
        self._port = urlsplit(lab_url).port
        self._faults, self._ends, self._is_down = [], set(), False

    @contextmanager
    def relaying(self):
        with start_blocking_portal() as self._portal, self._portal.wrap_async_context_manager(self._serving()) as port:
            self.url = f"http://{LOOPBACK}:{port}"
            yield self

    def lose_answer(self, path, *, at="HTTP/1.1", reset_at=None):
        self._faults.append(Fault(f"POST {path} ".encode(), at.encode(), reset_at and reset_at.encode()))
        return self._faults[-1].struck

    def go_down(self):
        self._is_down = True
        self._portal.call(self._reset, self._ends)

    def come_back(self):
        self._is_down = False

    @asynccontextmanager
    async def _serving(self):
        async with await asyncio.start_server(self._relay, LOOPBACK, 0) as server:
            yield server.sockets[0].getsockname()[1]
            self._reset(self._ends)

    def _reset(self, ends):
        for end in list(ends):
            end.transport.abort()

    async def _relay(self, from_browser, to_browser):
        if self._is_down:
            self._reset([to_browser])
            return
        from_lab, to_lab = await asyncio.open_connection(LOOPBACK, self._port)
        ends, fault = {to_browser, to_lab}, None
        self._ends |= ends

        async def carry_requests():
            nonlocal fault
            with suppress(OSError):
                while packet := await from_browser.read(2**16):
                    if packet.startswith((b"GET /", b"POST /")):
                        fault = next((each for each in self._faults if packet.startswith(each.request)), None)
                        if fault:
                            self._faults.remove(fault)
                    to_lab.write(packet)
            if not (fault and fault.struck.is_set()):
                self._reset(ends)

        async def carry_answers():
            with suppress(OSError):
                while packet := await from_lab.read(2**16):
                    if not (fault and (fault.struck.is_set() or fault.at in packet)):
                        to_browser.write(packet)
                        continue
                    fault.struck.set()
                    if fault.reset_at and fault.reset_at in packet:
                        self._reset(ends)
            if not (fault and fault.struck.is_set()):
                to_browser.close()

        await asyncio.gather(carry_requests(), carry_answers())
