from typing import Any

from calls.assistant.voice_turns import rebuild_voice_turns
from voicelab.terminal import LabCommand


class Command(LabCommand):
    help = "Rebuild the rows of voice-turn timelines from each conversation's JSONL. Safe to repeat."

    def handle(self, *args: Any, **options: Any) -> None:
        rebuilt = rebuild_voice_turns()
        for reason in rebuilt.skipped:
            self.stderr.write(f"Skipped {reason}")
        self.stdout.write(f"{rebuilt.added} added, {rebuilt.present} already there, {len(rebuilt.skipped)} skipped.")
