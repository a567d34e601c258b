"""The controls that are a parameter on at least one engine, and those that no engine has."""

from dataclasses import dataclass

from voicelab.profiles.controls.control import (
    Control,
    EngineKind,
    Group,
    Support,
    enforced,
    everywhere,
    on,
    parameter,
    steering,
    unsupported,
)
from voicelab.profiles.controls.values import Between, Flag, LanguageCode, OneOf, Text


def _cascade_only(reason: str) -> dict[str, Support]:
    return on(cascade=enforced(), openai=unsupported(reason), gemini=unsupported(reason))


_NO_STAGES = "A speech-to-speech model has no separate stages to overlap."
_NO_WORDS_YET = "The Lab does not see the caller's words until the vendor has ended the turn."
_AUDIO_TOKENS = "Counts audio tokens too, so a low value cuts speech off mid-word."

PARAMETERS = (
    Control(
        key="end_silence_ms",
        label="End-of-speech silence",
        group=Group.TURNS,
        default=500,
        allowed=Between(100, 5000, "ms", slider_step=10),
        help="Quiet needed before the caller's turn ends. Shorter answers sooner, and cuts in on more pauses.",
        support=on(
            cascade=enforced(),
            openai=parameter("Sent as silence_duration_ms."),
            gemini=parameter("Sent as silenceDurationMs, which some models are reported to ignore."),
        ),
    ),
    Control(
        key="unfinished_silence_ms",
        label="Silence after an unfinished turn",
        group=Group.TURNS,
        default=1800,
        allowed=Between(0, 5000, "ms", slider_step=10),
        help="Quiet needed when the caller stops in mid-sentence, or in a number, a spelling or an address. "
        "It only ever lengthens the wait, so 0 turns it off.",
        support=_cascade_only(_NO_WORDS_YET),
    ),
    Control(
        key="interruptions_enabled",
        label="Allow interruptions",
        group=Group.TURNS,
        default=True,
        allowed=Flag(),
        help="Whether the agent stops when the caller talks over it.",
        support=on(
            cascade=enforced(),
            openai=parameter("Sent as interrupt_response."),
            gemini=parameter("Sent as activityHandling."),
        ),
    ),
    Control(
        key="interrupt_min_ms",
        label="Speech needed to interrupt",
        group=Group.TURNS,
        default=600,
        allowed=Between(50, 5000, "ms", slider_step=10),
        help="How long the caller must talk before the agent stops. Shorter yields sooner, and stops for more murmurs. "
        "At 600 or less, a short “Stop!” and a caller who goes on as the reply starts are yielded to at once.",
        support=_cascade_only("The vendor's speech detector has no minimum duration."),
    ),
    Control(
        key="interrupt_sensitivity",
        label="Interruption sensitivity",
        group=Group.TURNS,
        default=0.5,
        allowed=Between(0, 1, whole=False, slider_step=0.05),
        help="Higher hears fainter speech, and more noise.",
        support=on(
            cascade=enforced(),
            openai=parameter("Sent as the speech detector's threshold."),
            gemini=parameter("Has two levels only: low under 0.5, and high from 0.5."),
        ),
    ),
    Control(
        key="interrupt_min_words",
        label="Words needed to interrupt",
        group=Group.TURNS,
        default=0,
        allowed=Between(0, 10, "words"),
        help="How many words the caller must say before the agent stops. 0 goes by duration alone.",
        support=_cascade_only("The vendor decides to stop before any words are transcribed."),
    ),
    Control(
        key="noise_cancellation",
        label="Noise cancellation",
        group=Group.TURNS,
        default=False,
        allowed=Flag(),
        help="Reduces steady noise on the caller's side before listening.",
        support=on(
            cascade=enforced(),
            openai=parameter("Sent as noise_reduction."),
            gemini=unsupported("Gemini Live has no noise reduction setting."),
        ),
    ),
    Control(
        key="greeting",
        label="Greeting",
        group=Group.BEHAVIOUR,
        default="Hello, how can I help?",
        allowed=Text(400),
        help="What the agent says on picking up. Empty waits for the caller.",
        support=on(
            cascade=enforced("Spoken word for word."),
            openai=steering("The model may reword it."),
            gemini=steering("The model may reword it."),
        ),
        line="Open the call with this greeting: {}",
    ),
    Control(
        key="speed",
        label="Speed",
        group=Group.STYLE,
        default=1.0,
        allowed=Between(0.5, 1.5, whole=False, slider_step=0.05),
        help="A multiple of the voice's normal pace.",
        support=on(
            cascade=parameter("Sent to the speech model."),
            openai=parameter("Sent as audio.output.speed."),
            gemini=steering("Gemini Live has no speed parameter."),
        ),
        line="Speak at about {:.0%} of your normal pace.",
    ),
    Control(
        key="engine",
        label="Engine",
        group=Group.ENGINE,
        default=EngineKind.CASCADE.value,
        allowed=OneOf(tuple(engine.value for engine in EngineKind)),
        help="Who answers: the cascade of transcription, chat and speech models, or a speech-to-speech model.",
        support=everywhere(parameter()),
    ),
    Control(
        key="model",
        label="Model",
        group=Group.ENGINE,
        default="",
        allowed=Text(200),
        help="The chat or speech-to-speech model, as its server names it. Empty uses the one set for the server.",
        support=everywhere(parameter()),
    ),
    Control(
        key="voice",
        label="Voice",
        group=Group.ENGINE,
        default="",
        allowed=Text(200),
        help="The voice, as its server names it. Empty uses the default voice.",
        support=everywhere(parameter()),
    ),
    Control(
        key="language",
        label="Pinned language",
        group=Group.ENGINE,
        default="",
        allowed=LanguageCode(),
        help="Holds the call to one language, usually for a line. Empty lets the language plan follow the caller.",
        support=on(
            cascade=parameter("Sent to the transcription model, and picks the voice."),
            openai=steering("No parameter pins the spoken language, so the language plan asks for it."),
            gemini=steering("Native-audio models choose their own language, so the language plan asks for it."),
        ),
    ),
    Control(
        key="temperature",
        label="Temperature",
        group=Group.ENGINE,
        default=0.2,
        allowed=Between(0, 2, whole=False, slider_step=0.05),
        help="Higher varies the wording more, and strays from the facts more.",
        support=on(cascade=parameter(), openai=unsupported("OpenAI Realtime has no temperature."), gemini=parameter()),
        engine_defaults={EngineKind.GEMINI_LIVE: 0.7},
    ),
    Control(
        key="max_reply_tokens",
        label="Reply length",
        group=Group.ENGINE,
        default=60,
        allowed=Between(1, 4096, "tokens"),
        help=(
            "A reply is cut off at this length. To get shorter replies that end well, also ask for them. "
            "Typed chat has a longer default."
        ),
        support=on(cascade=parameter(), openai=parameter(_AUDIO_TOKENS), gemini=parameter(_AUDIO_TOKENS)),
        engine_defaults={EngineKind.OPENAI_REALTIME: 1024, EngineKind.GEMINI_LIVE: 1024},
    ),
    Control(
        key="idle_hangup_s",
        label="Hang up after silence",
        group=Group.TIMERS,
        default=30,
        allowed=Between(1, 600, "s"),
        help="Ends the call when neither side has spoken for this long.",
        support=everywhere(enforced()),
    ),
    Control(
        key="max_call_s",
        label="Longest call",
        group=Group.TIMERS,
        default=600,
        allowed=Between(1, 3600, "s"),
        help="Ends the call at this length.",
        support=everywhere(enforced()),
    ),
    Control(
        key="early_start",
        label="Start early",
        group=Group.LATENCY,
        default=True,
        allowed=Flag(),
        help="Prepares the reply during the end-of-speech silence, and discards it if the caller goes on.",
        support=_cascade_only(_NO_STAGES),
    ),
    Control(
        key="clause_chunking",
        label="Speak by clause",
        group=Group.LATENCY,
        default=True,
        allowed=Flag(),
        help="Starts speaking at the first clause rather than the first whole sentence.",
        support=_cascade_only(_NO_STAGES),
    ),
    Control(
        key="early_end_of_turn",
        label="Answer a whole question early",
        group=Group.LATENCY,
        default=False,
        allowed=Flag(),
        help="Answers a finished question as soon as it is transcribed, before the silence is up.",
        support=_cascade_only(_NO_WORDS_YET),
    ),
    Control(
        key="turn_facts",
        label="Facts for each turn",
        group=Group.LATENCY,
        default=1,
        allowed=Between(0, 4, "facts"),
        help="Knowledge retrieved for each spoken turn. Each fact delays the first token.",
        support=_cascade_only("The model answers before the Lab could search for what the caller said."),
    ),
)


@dataclass(frozen=True)
class Wish:
    """Something that people ask of a voice and no engine can set."""

    label: str
    reason: str


NEVER_SUPPORTED = {
    "pitch": Wish(
        "Pitch and other frequencies", "No engine takes a pitch, range or formant. Choose another voice instead."
    ),
    "loudness_db": Wish("Loudness in decibels", "No engine takes a level, and the phone network sets its own."),
    "jitter": Wish("Jitter", "The small irregularities of a voice belong to its model, and no engine exposes them."),
    "pause_ms": Wish(
        "Exact pause lengths", "A model cannot count milliseconds. The pauses control asks for more or fewer."
    ),
    "answer_delay_ms": Wish(
        "A delay before answering", "No engine holds back a ready reply. End-of-speech silence is the real control."
    ),
    "backchannels": Wish(
        "Acknowledging while the caller speaks",
        "The Lab never speaks over the caller: doing so cuts callers off and can stall the model.",
    ),
}
