"""When each finding is raised, in words. The manual prints these."""

from reviews.analysis.reconcile import STARVED_S, STARVED_SHARE
from reviews.analysis.rules.delivery import SHORTEST_STALL_S
from reviews.analysis.rules.silences import GAPS_TO_THINK
from reviews.analysis.rules.waits import LEAST_GROWTH_RATIO, LEAST_GROWTH_S
from reviews.report import Code
from voicelab.workspaces.targets import Targets


def meanings(targets: Targets) -> dict[Code, str]:
    return {
        Code.SLOW_REPLY: f"A wait is over {targets.slow_s:g} s.",
        Code.MEDIAN_OVER_TARGET: f"The median wait is over {targets.reply_s:g} s.",
        Code.UNHEARD_CALLER: f"The caller gets no reply for {targets.unheard_after_s:g} s, and speaks again or the "
        "call ends. A farewell needs no reply.",
        Code.LONG_GAP: f"Nobody speaks for {targets.long_gap_s:g} s, or {GAPS_TO_THINK * targets.long_gap_s:g} s "
        "after a question. Under that, it is scored only if the agent's own text shows that it asked none.",
        Code.CUT_IN: "The agent starts in a caller's pause, or while they speak.",
        Code.IGNORED_INTERRUPTION: f"The agent talks over the caller for more than {targets.ignored_after_s:g} s.",
        Code.FALSE_STOP: "The agent stops for a backchannel or a noise.",
        Code.STALLED_REPLY: f"The agent breaks off by itself, for {SHORTEST_STALL_S:g} s or more.",
        Code.CHOPPY_AUDIO: "The agent's audio keeps dropping out.",
        Code.ANSWERS_OWN_ECHO: "The agent takes its own sound for the caller's.",
        Code.DROPPED_WORDS: "The agent reports that it discarded a caller's words.",
        Code.REPETITION: "The agent repeats a sentence unasked, or one filler on half the turns.",
        Code.STOCK_PHRASE: "The agent uses a phrase from the workspace's list.",
        Code.WRONG_SCRIPT: "The agent replies in a writing system that the caller did not use or ask for.",
        Code.LONG_INSTRUCTIONS: f"The instructions pass {targets.instructions_chars:,} characters.",
        Code.CALL_FAILED: "A fault ended the call.",
        Code.WAITS_GROW: f"The last third of the replies is {LEAST_GROWTH_S:g} s and {LEAST_GROWTH_RATIO - 1:.0%} "
        "slower than the first.",
        Code.TRADE_OFF: "A false stop and an ignored interruption pull one threshold both ways.",
        Code.MURMUR_ANSWERED: "A murmur was heard as a word, and answered.",
        Code.RESPECT_WORDS: "Words such as “sir” came too often.",
        Code.TRANSCRIPTION_SLIP: "The caller was transcribed in the wrong script, but the reply was right.",
        Code.SETTING_NOT_HONOURED: "The call contradicted a setting.",
        Code.UNSUPPORTED_CONTROL: "A profile sets a control that this agent lacks.",
        Code.STEP_NOT_EXERCISED: "A scripted step missed its moment.",
        Code.EXPECTED_WORDS_MISSING: "A reply lacked words that its step expects.",
        Code.NOT_ANSWERED: "Nobody answered.",
        Code.ONE_TRACK: "Both speakers are on one track, so overlaps are not measured.",
        Code.ECHO: "The agent's sound returns on the caller's track.",
        Code.CLIPPING: "The recording is too loud.",
        Code.DAMAGED_AUDIO: "Part of the file could not be decoded.",
        Code.TRACKS_MISALIGNED: "The two sides' files do not line up.",
        Code.CLOCKS_DISAGREE: "The events' times do not fit the recording.",
        Code.STALE_STAMP: "An event times a wait from an earlier turn.",
        Code.MACHINE_STARVED: f"A busy machine made the audio late by {STARVED_S:g} s and {STARVED_SHARE:.0%} of a "
        "timing, so that timing is left out.",
        Code.SWAPPED_CHANNELS: "The caller seemed to be on the other side. Only old reviews have it.",
    }
