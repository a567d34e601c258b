"""Audio is timed as it arrives, with no jitter buffer, so a packet that comes after its successor is dropped."""

# RFC 3550, A.1: further back than this, the sender has started again.
MOST_MISORDER = 100


class PacketOrder:
    def __init__(self) -> None:
        self._source: int | None = None
        self._number = 0

    def is_next(self, source: int, number: int) -> bool:
        if source == self._source and (self._number - number) % 2**16 <= MOST_MISORDER:
            return False
        self._source, self._number = source, number
        return True
