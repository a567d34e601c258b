"""Phone numbers, which are stored and compared in E.164."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import phonenumbers
from django.core.exceptions import ValidationError

IsStored = Callable[[str], bool]

_SCIENTIFIC = re.compile(r"\d[.,]?\d*e\+?\d+", re.IGNORECASE)
# What a spreadsheet adds to a cell: a text marker before it, or decimals after what it took for a quantity.
_SPREADSHEET_MARKS = re.compile(r"^'|(?<=\d{7})[.,]0{1,2}$")
_CALLING_CODE = re.compile(r"(?:\+ ?|00)?(\d{1,3})(?:[.,]0{1,2})?")
# Enough for the national format to show where its first group ends.
_OPENING_DIGITS = 8
# Everyday names that ISO 3166 lacks.
_COUNTRY_NAMES = {
    **dict.fromkeys(("uk", "great britain", "england", "scotland", "wales", "northern ireland"), "GB"),
    **{"russia": "RU", "turkey": "TR", "uae": "AE", "holland": "NL", "the netherlands": "NL"},
}


def normalise_number(text: str, region: str, is_stored: IsStored | None = None) -> str:
    """The E.164 form of a number as people write it. One without a country code is read as dialled in `region`.

    It must be valid, unless it is one that `is_stored`.
    """
    try:
        return _read(text, region, phonenumbers.is_valid_number)
    except ValidationError:
        with suppress(ValidationError):
            if is_stored and is_stored(number := normalise_loosely(text, region)):
                return number
        raise


def normalise_loosely(text: str, region: str) -> str:
    """Also takes an international number of a possible length: a carrier may report one, or it may be stored."""
    return _read(text, region, phonenumbers.is_possible_number if "+" in text else phonenumbers.is_valid_number)


def _read(text: str, region: str, is_acceptable: Callable[[phonenumbers.PhoneNumber], bool]) -> str:
    written = _SPREADSHEET_MARKS.sub("", text.strip())
    shown = f'"{written[:40]}"'
    if _SCIENTIFIC.fullmatch(written):
        raise ValidationError(f"{shown} has lost its digits to scientific notation. Format the column as text.")
    for reading in (written, "+" + written.removeprefix("00")):
        with suppress(phonenumbers.NumberParseException):
            number = phonenumbers.parse(reading, region)
            if number.extension:
                raise ValidationError(f"{shown} has an extension, which caller ID does not carry. Leave it out.")
            if is_acceptable(number) and (reading == written or _has_lost_its_plus(written, number, region)):
                return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    if "+" in written:
        raise ValidationError(f"{shown} is not a phone number. Check its digits and its country code.")
    raise ValidationError(
        f"{shown} is not a phone number in {region}. Check its digits, or write it with its country code, "
        "such as +14155550100."
    )


def _has_lost_its_plus(written: str, number: phonenumbers.PhoneNumber, region: str) -> bool:
    """Spreadsheets drop a plus, and "00" is not the exit code everywhere. A mistyped local number is neither."""
    if written.isdecimal() or written.startswith("00"):
        return True
    formatter = phonenumbers.AsYouTypeFormatter(region)
    *_, as_national = map(formatter.input_digit, phonenumbers.normalize_digits_only(written)[:_OPENING_DIGITS])
    return _first_group(written) == str(number.country_code) != _first_group(as_national.lstrip("("))


def _first_group(written: str) -> str:
    return re.split(r"\D", written, maxsplit=1)[0]


def normalise_in_country(text: str, country: str) -> str:
    """For a number whose country is given apart, as 91, +91, IN or India. The number may repeat the calling code."""
    region = _region_of(country)
    number = normalise_number(text, region)
    if not (number.startswith(f"+{phonenumbers.country_code_for_region(region)}") or text.startswith("00")):
        raise ValidationError(f'"{text[:40]}" is not a phone number under the country code {country}.')
    return number


@lru_cache(maxsize=512)
def _region_of(country: str) -> str:
    import pycountry  # Slow to import, and every process loads this module.

    if calling := _CALLING_CODE.fullmatch(country):
        region = phonenumbers.region_code_for_country_code(int(calling[1]))
    else:
        name = " ".join(country.replace(".", "").casefold().split())
        region = _COUNTRY_NAMES.get(name, name.upper())
        with suppress(LookupError):
            region = pycountry.countries.lookup(region).alpha_2
    if region not in phonenumbers.SUPPORTED_REGIONS:
        raise ValidationError(f'"{country[:40]}" is not a country code or name. Write one such as 91, IN or India.')
    return region


def validate_region(region: str) -> None:
    if region not in phonenumbers.SUPPORTED_REGIONS:
        raise ValidationError("Use a two-letter country code in capitals, such as US or IN.")
