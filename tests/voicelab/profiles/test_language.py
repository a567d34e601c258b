import pytest

from voicelab.directory.models import Contact, RegionalLanguage
from voicelab.profiles.briefs.brief import build_brief
from voicelab.profiles.briefs.language import LanguageFollower, LanguagePlan, plan_language

SPANISH = ("es", "Quisiera saber a qué hora abren")
ENGLISH = ("en", "What time do you open")


def follow(plan, *turns):
    follower = LanguageFollower(LanguagePlan.model_validate_json(plan.model_dump_json()))
    return [follower.hear(*turn) for turn in turns]


def test_nothing_moves_a_pinned_language():
    plan = plan_language(default="en", pinned="hi", remembered="es", regional="ta")

    assert follow(plan, SPANISH, SPANISH, SPANISH) == ["hi"] * 3


def test_a_remembered_language_takes_two_clear_turns_in_a_row_to_leave():
    plan = plan_language(default="fr", remembered="en", regional="ta")

    assert follow(plan, SPANISH, ENGLISH, SPANISH, ("en", "okay"), SPANISH, ENGLISH) == ["en"] * 4 + ["es", "en"]


def test_two_words_of_the_regional_language_are_enough():
    plan = plan_language(default="en", regional="ta")

    assert follow(plan, ("ta", "சரி"), ("es", "muy bien"), ("tamil", "சரி சொல்லுங்க")) == ["en", "en", "ta"]


def test_with_nothing_known_one_clear_sentence_is_enough():
    turns = [("es", "sí, 1 2 3 4"), (None, "no language was reported here"), SPANISH, ("zh", "请问你们几点开门")]

    assert follow(plan_language(default="en"), *turns) == ["en", "en", "es", "zh"]


def test_places_are_found_whatever_their_case_accents_or_age(furnished):
    expected = {
        ("  BOMBAY ", ""): "mr",
        ("montreal", "QC"): "fr",
        ("Madras, Tamilnadu", ""): "ta",
        ("A small town", "orissa"): "or",
        ("", "Jammu & Kashmir"): "ur",
        ("Aurangabad", "Bihar"): "hi",
        ("Hyderabad", "Sindh"): None,
        ("Madras", "Oregon"): None,
        ("Leeds", ""): None,
    }

    found = {
        (city, state): build_brief(
            furnished, contact=Contact(workspace=furnished, city=city, state=state)
        ).language_plan.likely
        for city, state in expected
    }

    assert found == expected


@pytest.mark.parametrize("language", ["cy", "gd"])
def test_an_edit_to_the_table_reaches_the_instructions(workspace, language):
    RegionalLanguage.objects.create(workspace=workspace, place="Somewhere", language=language)

    text = build_brief(workspace, contact=Contact(workspace=workspace, state="somewhere")).instructions.text

    assert {"cy": "Switch to Welsh once", "gd": "Switch to Scottish Gaelic once"}[language] in text
