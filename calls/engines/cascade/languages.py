"""Which language a call is in, and which voice speaks it."""

from calls.record.events import LanguageChanged
from calls.record.snapshot import Snapshot
from voicelab.modelserver.catalog import DEFAULT_MODELS, DEFAULT_VOICE, VOICES
from voicelab.profiles.briefs.language import LanguageFollower, LanguagePlan


class Languages:
    def __init__(self, snapshot: Snapshot) -> None:
        self.current = snapshot.language
        # What the transcriber is told to expect.
        self.pinned = str(snapshot.value("language") or "") or None
        self.follower = LanguageFollower(LanguagePlan.model_validate(snapshot.language_plan))
        self._has_builtin_voices = snapshot.models["speech"] == DEFAULT_MODELS["speech"]
        # Empty leaves it to the speech server's own default.
        self._chosen_voice = str(snapshot.value("voice") or (DEFAULT_VOICE if self._has_builtin_voices else ""))

    def voice_for(self, language: str | None) -> str:
        """The chosen voice, unless another speaks the language and it does not."""
        return self._native_voice(language) or self._chosen_voice

    def at_start(self) -> LanguageChanged | None:
        """The opening language is worth an event only if no voice speaks it."""
        return None if self._native_voice(self.current) is not None else self._event(0)

    def move_to(self, language: str | None, follower: LanguageFollower, at_s: float) -> LanguageChanged | None:
        """Takes over what an answered turn heard."""
        before, self.current, self.follower = self.current, language, follower
        return None if language == before else self._event(at_s)

    def _event(self, at_s: float) -> LanguageChanged | None:
        if not self.current:
            return None
        has_voice = self._native_voice(self.current) is not None
        return LanguageChanged(at_s=at_s, language=self.current, has_voice=has_voice)

    def _native_voice(self, language: str | None) -> str | None:
        """Another server's voice is taken to speak any language."""
        chosen = self._chosen_voice
        if not self._has_builtin_voices or language is None or VOICES.get(chosen, language) == language:
            return chosen
        return next((voice for voice, spoken in VOICES.items() if spoken == language), None)
