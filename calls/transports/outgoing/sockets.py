"""What the transports that are one WebSocket share: connecting, and naming the cause when that fails."""

import ssl
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import suppress
from urllib.parse import urlencode

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, InvalidStatus, WebSocketException

from calls.engines.base import CallFault
from calls.transports.media_streams import LARGEST_MESSAGE_BYTES
from calls.transports.outgoing.base import CONNECT_TIMEOUT_S, OutgoingTransport, Received

PING_EVERY_S = 10


class _ConnectDirectly(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """Staff chose one address, so the Lab goes to no other."""
        return exc


def unreachable(address: str, error: BaseException) -> CallFault:
    cause: BaseException | None = error
    while cause and type(cause) is not ssl.SSLCertVerificationError:
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return CallFault(
            f"The certificate of {address} was refused ({cause.verify_message}). "
            "If your own authority signed it, name that authority's file in SSL_CERT_FILE."
        )
    return CallFault(
        f"The agent at {address} could not be reached ({str(error) or 'timed out'}). "
        "Check that it is running, and that the address is whole."
    )


def refused(address: str, status: int) -> CallFault:
    if status in (401, 403):
        advice = "Check the agent's secrets, and the path in its address."
    elif status in (429, 503):
        advice = "It is busy; try again later."
    else:
        advice = "Check the path in its address." if status < 500 else "Its own log should say why."
    return CallFault(f"The agent at {address} refused the call (HTTP {status}). {advice}")


class WebSocketTransport(OutgoingTransport):
    _socket: ClientConnection | None = None

    @abstractmethod
    def read(self, message: str | bytes) -> Iterable[Received]:
        """What one message from the agent means."""

    async def open(
        self, url: str, headers: Mapping[str, str] | None = None, query: Mapping[str, str] | None = None
    ) -> None:
        try:
            self._socket = await _ConnectDirectly(
                f"{url}?{urlencode(query)}" if query else url,
                additional_headers=headers,
                proxy=None,
                compression=None,
                max_size=LARGEST_MESSAGE_BYTES,
                open_timeout=CONNECT_TIMEOUT_S,
                ping_interval=PING_EVERY_S,
                close_timeout=2,
            )
        except InvalidStatus as error:
            raise refused(self.dial.address, error.response.status_code) from error
        except (OSError, ValueError, WebSocketException) as error:
            raise unreachable(self.dial.address, error) from error

    async def send(self, message: str | bytes) -> None:
        if self._socket:
            # A lost connection is reported by the receiving side.
            with suppress(ConnectionClosed):
                await self._socket.send(message)

    async def receive(self) -> AsyncIterator[Received]:
        assert self._socket is not None
        try:
            while True:
                for received in self.read(await self._socket.recv()):
                    yield received
        except ConnectionClosedOK:
            return
        except ConnectionClosed as error:
            raise CallFault(f"The connection to the agent was lost ({error}).") from error

    async def close(self) -> None:
        if self._socket:
            await self._socket.close()
