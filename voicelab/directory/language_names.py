"""Language codes and their English names."""

import re

from django.conf.locale import LANG_INFO

# Django knows the languages that it is translated into; these are the other ones that callers commonly speak.
_MORE_NAMES = {
    "am": "Amharic", "as": "Assamese", "gu": "Gujarati", "ha": "Hausa", "ht": "Haitian Creole", "jv": "Javanese",
    "kok": "Konkani", "ks": "Kashmiri", "ku": "Kurdish", "lo": "Lao", "lus": "Mizo", "mai": "Maithili", "mi": "Maori",
    "mni": "Manipuri", "mt": "Maltese", "or": "Odia", "ps": "Pashto", "sd": "Sindhi", "si": "Sinhala", "so": "Somali",
    "tl": "Tagalog", "yo": "Yoruba", "yue": "Cantonese", "zh": "Chinese", "zu": "Zulu",
}  # fmt: skip
_OTHER_NAMES = {"bangla": "bn", "farsi": "fa", "filipino": "tl", "mandarin": "zh", "oriya": "or", "panjabi": "pa"}

LANGUAGE_NAMES: dict[str, str] = {
    code: str(info["name"]) for code, info in LANG_INFO.items() if "-" not in code and "name" in info
} | _MORE_NAMES
_CODES = (
    {str(LANG_INFO[code]["name_local"]).casefold(): code for code in LANGUAGE_NAMES if code in LANG_INFO}
    | {name.casefold(): code for code, name in LANGUAGE_NAMES.items()}
    | {code: code for code in LANGUAGE_NAMES}
    | _OTHER_NAMES
)


def language_code(text: str) -> str:
    """The ISO 639 code for a code, a tag such as "hi-IN", or a name. Raises ValueError for anything else."""
    name = text.strip().casefold()
    code = _CODES.get(name) or _CODES.get(re.split(r"[-_(]", name)[0].strip())
    if code is None:
        raise ValueError(f'"{text[:40]}" is not a known language. Use an ISO 639 code or a name, such as hi or Hindi.')
    return code


def language_name(code: str) -> str:
    return LANGUAGE_NAMES.get(code, code)
