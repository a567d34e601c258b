"""What kind of answer a question expects. Embeddings follow the subject, and barely tell "who" from "when"."""

import re

from calls.checks.meaning import WEEKDAYS
from calls.checks.terms import MONTHS

_TIMES = "|".join((*MONTHS, *WEEKDAYS, "today|tomorrow|yesterday|morning|afternoon|evening|noon|week|date|time|day"))
_STREETS = "street|road|lane|avenue|drive|boulevard"
_NUMBER = (
    r"\b(?:\d+|zero|oh|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand)\b"
)
_DIGIT = r"\b(?:zero|oh|one|two|three|four|five|six|seven|eight|nine)\b"
_CODE = rf"{_DIGIT},? {_DIGIT},? {_DIGIT}|(?<![$,\d])(?:\d-?){{5}}"
_WHO = r"\bwho(?:m|se)?\b"

# How a question asks, and what "topic: answer" then looks like.
_KINDS = {
    _WHO: r"[Nn]ame\b|\b(?:Dr|Doctor|Mr|Mrs|Ms|[Mm]y \w+)[.,]? [A-Z]|: [A-Z]\w+ [A-Z]\w+\W*$",
    # A date of birth is asked for in so many words, and never by a bare "when".
    r"\bwhen\b|(?:what|which) (?:day|time|date|hour)|how (?:soon|early|late|long ago)": (
        rf"(?i)^(?!.*(?:birth|\bdob\b)).*\b(?:{_TIMES})\b"
    ),
    r"\bborn\b|birth|\bd\W?o\W?b\b": r"(?i)birth|\bdob\b",
    r"\bwhere": rf"(?i)\b(?:address|{_STREETS}|city|town|location|destination|place)\b",
    r"\bwhere\b.*\b(?:send|text|reach|e-?mail)\b": r"(?i)\be-?mail|phone|mobile",
    r"\bwhy\b": r"(?i)\b(?:reason|problem|because|purpose)\b",
    r"how (?:many|much|old|big|large|far|heavy|tall|long(?! ago))": (
        rf"(?i)^number of|: (?!.*(?:{_CODE}|\b(?:{_STREETS}|{_TIMES})\b)).*{_NUMBER}"
    ),
    r"\b(?:digits?|number(?! of)|code)\b": rf"(?i){_CODE}",
}


def kind_fit(topic_and_answer: str, question: str) -> int:
    """0 if the answer is of no kind that is asked for. "Who" counts twice: it is seldom answered by anything else."""
    fitting = [asks for asks, kind in _KINDS.items() if re.search(kind, topic_and_answer)]
    return max((2 if asks == _WHO else 1 for asks in fitting if re.search(asks, question.lower())), default=0)
