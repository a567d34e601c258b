"""Gathers key presses into one turn of the caller's."""

LAST_KEY_AFTER_S = 1.0


class Keypad:
    def __init__(self) -> None:
        self._keys = ""
        self._pressed_s = 0.0

    def press(self, digit: str, now_s: float) -> None:
        self._keys, self._pressed_s = self._keys + digit, now_s

    def finished(self, now_s: float) -> str | None:
        """What to tell the model, once, when the caller has stopped pressing."""
        if not self._keys or now_s - self._pressed_s < LAST_KEY_AFTER_S:
            return None
        keys, self._keys = self._keys, ""
        return f"Keys pressed: {keys}"
