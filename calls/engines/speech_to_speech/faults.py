from http import HTTPStatus

from calls.engines.base import CallFault
from calls.vendors.models import VendorAccount

REFUSALS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "it refused the API key. Enter a valid one under Engine vendors.",
    HTTPStatus.FORBIDDEN: "the API key may not use this model.",
    HTTPStatus.NOT_FOUND: "it does not know this model or address.",
    HTTPStatus.TOO_MANY_REQUESTS: "the account's rate limit or quota was reached. Try again later.",
}


def describe_refusal(status: int) -> str:
    return REFUSALS.get(status, f"it refused the connection (HTTP {status}).")


def vendor_fault(account: VendorAccount, reason: str) -> CallFault:
    """A vendor may echo a wrong key in its error, and the reason is stored."""
    return CallFault(f"{account}: {reason.replace(account.api_key, '[key]')}")
