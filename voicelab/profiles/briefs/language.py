"""The language plan: which language a call opens in, and how much evidence moves it. Pure."""

import re
from enum import StrEnum

from voicelab.directory.language_names import language_code, language_name
from voicelab.frozen import Frozen

CLEAR_SENTENCE_WORDS = 4
REGIONAL_WORDS = 2
TURNS_TO_LEAVE_REMEMBERED = 2

# Thai, Lao, Burmese, Khmer, kana and Han put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


class Basis(StrEnum):
    PINNED = "pinned"
    REMEMBERED = "remembered"
    LIKELY = "likely"
    UNKNOWN = "unknown"


class LanguagePlan(Frozen):
    basis: Basis
    # The language that the call opens in.
    language: str
    # The regional language that a few words are enough for.
    likely: str | None = None

    @property
    def instruction(self) -> str:
        """The plan in words. It quotes no sample phrase, because models read those aloud."""
        opening = language_name(self.language)
        if self.basis is Basis.PINNED:
            return f"Speak only {opening}, whatever language the caller uses."
        if self.basis is Basis.REMEMBERED:
            return f"Speak {opening}. Switch only after two clear turns from the caller in another language."
        if self.likely and self.likely != self.language:
            return (
                f"Speak {opening}. Switch to {language_name(self.likely)} once the caller says two or three words "
                "of it, or to any other language after one clear sentence."
            )
        return f"Speak {opening}. Switch if the caller says one clear sentence in another language."

    @property
    def evidence(self) -> str:
        return {
            Basis.PINNED: f"Pinned to {language_name(self.language)}.",
            Basis.REMEMBERED: f"The contact is remembered to speak {language_name(self.language)}.",
            Basis.LIKELY: f"The contact's city or state suggests {language_name(self.likely or self.language)}.",
            Basis.UNKNOWN: "Nothing is known about the caller's language.",
        }[self.basis]


def plan_language(*, default: str, pinned: str = "", remembered: str = "", regional: str = "") -> LanguagePlan:
    if pinned:
        return LanguagePlan(basis=Basis.PINNED, language=pinned)
    if remembered:
        return LanguagePlan(basis=Basis.REMEMBERED, language=remembered)
    if regional:
        return LanguagePlan(basis=Basis.LIKELY, language=default, likely=regional)
    return LanguagePlan(basis=Basis.UNKNOWN, language=default)


def _count_words(text: str) -> int:
    spaced, unspaced_chars = _UNSPACED.subn(" ", text)
    return unspaced_chars // 2 + sum(any(char.isalpha() for char in word) for word in spaced.split())


class LanguageFollower:
    """Follows a plan through one call. `hear` changes its state, so give it each finished turn once."""

    def __init__(self, plan: LanguagePlan) -> None:
        self.plan = plan
        self.language = plan.language
        self._challenger: str | None = None
        self._challenger_turns = 0

    def hear(self, language: str | None, text: str) -> str:
        """Take a caller's turn and the language that it was heard in, and return the language to answer in."""
        try:
            heard = language_code(language or "")
        except ValueError:
            return self.language
        words_needed = REGIONAL_WORDS if heard == self.plan.likely else CLEAR_SENTENCE_WORDS
        if self.plan.basis is Basis.PINNED or _count_words(text) < words_needed:
            return self.language

        self._challenger_turns = self._challenger_turns + 1 if heard == self._challenger else 1
        self._challenger = heard
        leaves_remembered = self.plan.basis is Basis.REMEMBERED and heard != self.plan.language
        if self._challenger_turns >= (TURNS_TO_LEAVE_REMEMBERED if leaves_remembered else 1):
            self.language = heard
        return self.language
