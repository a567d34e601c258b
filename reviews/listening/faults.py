"""What is wrong with the recording itself."""

from collections.abc import Sequence

import numpy as np

from reviews.listening.echo import Echo
from reviews.listening.frames import Flags, decibels, even_parts
from reviews.listening.heard import Span
from reviews.listening.levels import Levels
from reviews.listening.track import FULL_SCALE, Track
from reviews.timeline import FaultKind, RecordingFault

# Just under the loudest samples that mu-law and A-law can hold.
_CLIPPED_FROM = round(0.975 * FULL_SCALE)
_CLIPPED_SHARE, _RUINED_SHARE = 0.01, 0.25
_SAME_TRACK_CORRELATION = 0.97
_FAINTEST_ECHO_DB = -40
# Echo left this close to the caller's own level hides them.
_HIDING_DB = -12
# A file may stop at its side's last word, so one that is merely shorter proves nothing.
_SAME_LENGTH_S, _SAME_LENGTH_SHARE = 2.0, 0.9
_LONGEST_LAST_WORD_S, _LEAST_SHARE_OF_THE_CALL, _MOST_TALK_AT_ONCE = 30.0, 0.6, 0.4


def one_track(cause: str, unsure: tuple[Span, ...]) -> RecordingFault:
    detail = (
        f"{cause}, so the speakers were told apart by their voices. Who talked over whom cannot be told from one "
        "track: interruptions, false stops and cut-ins were not measured, and the score leaves them out."
    )
    return RecordingFault(FaultKind.ONE_TRACK, detail, spoiled_s=unsure)


def one_voice(cause: str) -> RecordingFault:
    detail = f"{cause}, and two voices could not be told apart in it. Only the words can be reviewed."
    return RecordingFault(FaultKind.ONE_TRACK, detail)


def misaligned(lengths_s: Sequence[float], left: Flags, right: Flags) -> tuple[RecordingFault, ...]:
    """For a file of each side, with each one's frames of speech. Some recorders keep only what was said."""
    shorter_s, longer_s = sorted(lengths_s)
    if shorter_s > min(longer_s - _SAME_LENGTH_S, longer_s * _SAME_LENGTH_SHARE):
        return ()
    far_apart = shorter_s < min(longer_s - _LONGEST_LAST_WORD_S, longer_s * _LEAST_SHARE_OF_THE_CALL)
    if not far_apart and (left & right).sum() <= _MOST_TALK_AT_ONCE * min(left.sum(), right.sum()):
        return ()
    detail = (
        f"The two sides' files do not line up: one lasts {shorter_s:.0f} s and the other {longer_s:.0f} s. "
        "Record both from the start of the call, with their silences kept."
    )
    return (RecordingFault(FaultKind.MISALIGNED, detail, spoiled_s=((0.0, round(longer_s, 3)),)),)


def damage(spans: Sequence[Span]) -> list[RecordingFault]:
    if not spans:
        return []
    lost_s = sum(end_s - start_s for start_s, end_s in spans)
    detail = f"The file is damaged: {lost_s:.2f} s of it could not be decoded, and was heard as silence."
    return [RecordingFault(FaultKind.DAMAGED, detail, spans[0][0], tuple(spans))]


def are_identical(left: Track, right: Track) -> bool:
    """Whether both channels carry the same mix, allowing for gain and a lossy codec."""
    products = np.zeros((2, 2))
    for start, stop in even_parts(0, len(left.samples), 1 << 20):
        pair = np.stack([left.samples[start:stop:13], right.samples[start:stop:13]]).astype(np.float64)
        pair -= pair.mean(axis=1, keepdims=True)
        products += np.einsum("ik,jk->ij", pair, pair)
    return bool(abs(products[0, 1]) > _SAME_TRACK_CORRELATION * np.sqrt(products[0, 0] * products[1, 1]))


def clipping(side: str, track: Track, spans: Sequence[Span]) -> list[RecordingFault]:
    shares = {}
    for start_s, end_s in spans:
        samples = track.samples[round(start_s * track.rate) : round(end_s * track.rate)]
        clipped = np.count_nonzero((samples >= _CLIPPED_FROM) | (samples <= -_CLIPPED_FROM))
        if clipped > _CLIPPED_SHARE * len(samples):
            shares[start_s, end_s] = clipped / len(samples)
    if not shares:
        return []
    detail = f"The {side}'s track clips: at worst, {max(shares.values()):.0%} of a phrase's samples are at full scale."
    ruined = tuple(span for span, share in shares.items() if share > _RUINED_SHARE)
    return [RecordingFault(FaultKind.CLIPPING, detail, min(shares)[0], ruined)]


def echo(echoes: Sequence[Echo], caller: Levels, voice: Levels, voice_spans: Sequence[Span]) -> list[RecordingFault]:
    worst = max(echoes, key=lambda found: found.level_db, default=None)
    if worst is None or worst.level_db < _FAINTEST_ECHO_DB:
        return []
    hiding_db = decibels(caller.speaking / voice.speaking) + _HIDING_DB
    stubborn = [found for found in echoes if found.left_db > max(hiding_db, _FAINTEST_ECHO_DB)]
    spoiled = tuple(
        (round(start_s + found.delay_s, 3), round(end_s + found.delay_s, 3))
        for found in stubborn
        for start_s, end_s in voice_spans
        if found.start_s <= start_s < found.end_s
    )
    outcome = "Too much of it remains to hear the caller under it." if spoiled else "It was removed before timing."
    detail = f"The agent returns on the caller's track at {worst.level_db:.0f} dB, {worst.delay_s * 1000:.0f} ms late."
    at_s = next((start_s for start_s, _ in voice_spans if start_s >= echoes[0].start_s), echoes[0].start_s)
    return [RecordingFault(FaultKind.ECHO, f"{detail} {outcome}", at_s, spoiled)]
