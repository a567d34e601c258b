"""The text of a file that a user supplied."""

import re
from typing import IO

from django.core.exceptions import ValidationError

MAX_FILE_BYTES = 20_000_000

_WESTERN = "windows-1252"
_CURE = "Save it as UTF-8: in a spreadsheet, choose CSV UTF-8."
# Any bytes pass for Windows-1252. These do not occur in text that really is.
_NOT_WESTERN = re.compile(
    rb"""
    # UTF-8, unless it is as likely to be an accented letter before closing punctuation
      [\xc2\xc3][\x80-\xbf] | \xe2\x80
    | (?![\xc4-\xef][\x85\x91-\x94\x96\x97\x99\xa0\xae\xbb]+(?![\x80-\xbf]))
      (?:[\xc4-\xdf][\x80-\xbf] | [\xe0-\xf4][\x80-\xbf]{2})
    # Another script, which has no unaccented letters
    | [\xc0-\xff]{4} | (?<![A-Za-z\xc0-\xff])[\xc0-\xff]{3}(?![A-Za-z])
    | [\xc0-\xff][\xa1-\xff]{4} | [\x81-\x83\x88-\x90][\x40-\xfc](?:[\x81-\x9f][\x40-\xfc]){2}
    # Another alphabet's letter, which lands on a symbol or a capital within a word
    | [A-Za-z\xc0-\xff][\x81-\x84\x86-\x89\xa1-\xa9\xac\xaf\xb1-\xb3\xb6\xb8\xb9\xbc-\xbf\xf7][a-z\xc0-\xff]
    | [a-z][\x82\x83\x88\x8a\x8c\x8e\x98\x9f\xa4\xa8\xaf\xb8] | [A-Z]\x9f[a-z] | [\xa3\xa5\xaf][a-z]{3} | \xf8[\xe1\xed]
    """,
    re.VERBOSE,
)


def read_to_limit(file: IO[bytes]) -> bytes:
    """A file's bytes, but at most one past the limit, which is enough for `decode` to refuse it."""
    return file.read(MAX_FILE_BYTES + 1)


def decode(data: bytes) -> str:
    """Reads UTF-8, UTF-16 with a byte order mark, and Windows-1252. Anything else raises ValidationError."""
    return _decode(data)[0]


def encoding_caveat(data: bytes) -> str:
    """Some alphabets cannot be told from Windows-1252, so whoever imports such a file is shown how it was read."""
    text, encoding = _decode(data)
    if encoding != _WESTERN or not (accented := re.search(r"[^\x00-\x7f]", text)):
        return ""
    before, after = text[: accented.start()][-15:], text[accented.start() :][:25]
    sample = before.rpartition("\n")[2] + after.splitlines()[0]
    return f"The file was read as Windows-1252, as in “{sample}”. If that is wrong, import it again as UTF-8."


def _decode(data: bytes) -> tuple[str, str]:
    if len(data) > MAX_FILE_BYTES:
        raise ValidationError(f"The file is over the limit of {MAX_FILE_BYTES // 1_000_000} MB. Split it.")
    if not data:
        return "", "utf-8"
    from bs4.dammit import UnicodeDammit  # Slow to import, and every process loads this module.

    decoded = UnicodeDammit(data, user_encodings=["utf-8", _WESTERN])
    text, encoding = decoded.unicode_markup, decoded.original_encoding or ""
    if text is None or "\x00" in text:
        raise ValidationError(f"This is not a text file, or it is damaged. {_CURE}")
    marked_as = decoded.detector.sniffed_encoding
    is_western = encoding == _WESTERN and not marked_as and not _NOT_WESTERN.search(data)
    if decoded.contains_replacement_characters or not (is_western or encoding == (marked_as or "utf-8")):
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise ValidationError(f"Line {line} has a stray byte, or the file is in an encoding that is not read. {_CURE}")
    return text, encoding
