"""How much a reply may be prepared before the caller has finished, where each try is paid for."""

from collections.abc import Callable

from calls.engines.base import Link

# Beyond the pause that begins an attempt. Most gaps between words are over by then.
PAID_AFTER_S = 0.2
PAID_TRIES_A_TURN = 2
LOOK_EVERY_S = 0.02


class Speculation:
    def __init__(self, *, is_paid: bool) -> None:
        self._is_paid = is_paid
        self._tries = 0

    async def allowed(self, link: Link, cannot_wait: Callable[[], bool]) -> None:
        """Returns when an attempt may ask the models. One that is cancelled before then has cost nothing."""
        if not self._is_paid:
            return
        due_s = link.now_s + PAID_AFTER_S if self._tries < PAID_TRIES_A_TURN else float("inf")
        while link.now_s < due_s and not cannot_wait():
            await link.sleep(LOOK_EVERY_S)
        self._tries += 1

    def turn_answered(self) -> None:
        self._tries = 0
