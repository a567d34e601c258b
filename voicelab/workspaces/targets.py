"""What a workspace expects of a call. Every snapshot keeps a copy, so editing these changes no old review."""

from typing import Annotated

from pydantic import AfterValidator, Field

from voicelab.frozen import Frozen

MOST_PHRASES = 50


def _with_words(phrase: str) -> str:
    if not any(map(str.isalnum, phrase)):
        raise ValueError("Give at least one word or number.")
    return phrase


Phrase = Annotated[str, Field(max_length=500), AfterValidator(_with_words)]


class Targets(Frozen):
    reply_s: float = Field(2.5, gt=0, le=60, description="The median wait should be no longer than this.")
    slow_s: float = Field(4.0, gt=0, le=60, description="A single wait longer than this is slow.")
    ignored_after_s: float = Field(2.0, gt=0, le=60, description="Talking over a caller for longer ignores them.")
    unheard_after_s: float = Field(4.0, gt=0, le=60, description="A caller left this long without a reply is unheard.")
    long_gap_s: float = Field(8.0, gt=0, le=600, description="Silence on both sides for longer is dead air.")
    model_share: float = Field(
        0.6, gt=0, le=1, description="A wait is model-limited when the first token takes this share of it."
    )
    instructions_chars: int = Field(7500, gt=0, description="Longer instructions are reported, though not cut.")
    stock_phrases: tuple[str, ...] = Field(
        (
            "as an ai",
            "great question",
            "i apologize for the inconvenience",
            "i completely understand",
            "i understand your frustration",
            "rest assured",
            "your call is important to us",
        ),
        description="Phrases that make the agent sound scripted.",
    )
    respect_words: tuple[str, ...] = Field(
        ("sir", "madam", "ma'am", "ji"), description="Words whose cadence is measured, though never scored."
    )
    never_says: tuple[Phrase, ...] = Field(
        (), max_length=MOST_PHRASES, description="A call in which the agent says one of these fails."
    )
    always_says: tuple[Phrase, ...] = Field(
        (), max_length=MOST_PHRASES, description="A call fails unless the agent says each, such as a disclosure."
    )
