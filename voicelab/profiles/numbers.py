"""Phone numbers, which are stored and compared in E.164."""

import re
from contextlib import suppress

import phonenumbers
from django.core.exceptions import ValidationError

_SCIENTIFIC = re.compile(r"\d[.,]?\d*e\+?\d+", re.IGNORECASE)
# What a spreadsheet adds to a cell: a text marker before it, or decimals after what it took for a quantity.
_SPREADSHEET_MARKS = re.compile(r"^'|(?<=\d{7})[.,]0{1,2}$")
_CALLING_CODE = re.compile(r"(?:\+ ?|00)?(\d{1,3})(?:[.,]0{1,2})?")


def normalise_number(text: str, region: str) -> str:
    """The E.164 form of a number as people write it. One without a country code is read as dialled in `region`."""
    written = _SPREADSHEET_MARKS.sub("", text.strip())
    shown = f'"{written[:40]}"'
    if _SCIENTIFIC.fullmatch(written):
        raise ValidationError(f"{shown} has lost its digits to scientific notation. Format the column as text.")
    international = "+" in written
    # Spreadsheets drop a leading plus and "00" is not the exit code everywhere, so try both as international too.
    readings = [written] if international else [written, "+" + written.removeprefix("00")]
    # Without a country code, mere length would let a foreign number pass for a local one.
    acceptable = phonenumbers.is_possible_number if international else phonenumbers.is_valid_number
    for reading in readings:
        with suppress(phonenumbers.NumberParseException):
            number = phonenumbers.parse(reading, region)
            if number.extension:
                raise ValidationError(f"{shown} has an extension, which caller ID does not carry. Leave it out.")
            if acceptable(number):
                return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    raise ValidationError(f"{shown} is not a phone number. Write it with its country code, such as +14155550100.")


def normalise_in_country(text: str, country: str) -> str:
    """For a number whose country is given apart, as 91, +91 or IN. The number may repeat the calling code."""
    if calling := _CALLING_CODE.fullmatch(country):
        region = phonenumbers.region_code_for_country_code(int(calling[1]))
    else:
        region = "GB" if country.upper() == "UK" else country.upper()
    if region not in phonenumbers.SUPPORTED_REGIONS:
        raise ValidationError(f'"{country[:40]}" is not a country code. Write one such as 91, +91 or IN.')
    number = normalise_number(text, region)
    if not number.startswith(f"+{phonenumbers.country_code_for_region(region)}"):
        raise ValidationError(f'"{text[:40]}" is not a phone number under the country code {country}.')
    return number


def validate_region(region: str) -> None:
    if region not in phonenumbers.SUPPORTED_REGIONS:
        raise ValidationError("Use a two-letter country code in capitals, such as US or IN.")
