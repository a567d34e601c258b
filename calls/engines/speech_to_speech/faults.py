from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import TypeVar

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from calls.engines.base import CallFault
from calls.vendors.models import VendorAccount

SdkError = TypeVar("SdkError", bound=Exception)

REFUSALS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "it refused the API key. Enter a valid one under Engine vendors.",
    HTTPStatus.FORBIDDEN: "the API key may not use this model.",
    HTTPStatus.NOT_FOUND: "it does not know this model or address.",
    HTTPStatus.TOO_MANY_REQUESTS: "the account's rate limit or quota was reached. Try again later.",
}


@contextmanager
def as_call_faults(
    account: VendorAccount, sdk_error: type[SdkError], describe: Callable[[SdkError], str] = str
) -> Iterator[None]:
    """`sdk_error` is what the vendor's SDK raises when the vendor ends a session."""
    try:
        yield
    except InvalidStatus as error:
        status = error.response.status_code
        raise vendor_fault(account, REFUSALS.get(status, f"it refused the connection (HTTP {status}).")) from error
    except sdk_error as error:
        raise vendor_fault(account, f"it closed the connection ({describe(error)}).") from error
    except ConnectionClosed as error:
        raise vendor_fault(account, f"the connection was lost ({error}).") from error
    except (OSError, WebSocketException) as error:
        raise vendor_fault(account, f"it could not be reached ({str(error) or 'timed out'}).") from error


def vendor_fault(account: VendorAccount, reason: str) -> CallFault:
    """A vendor may echo a wrong key in its error, and the reason is stored."""
    return CallFault(f"{account}: {reason.replace(account.api_key, '[key]')}")
