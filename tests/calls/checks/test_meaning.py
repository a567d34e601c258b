import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calls.checks.meaning import facts, lost_facts, mentions, same_meaning, says

DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("$95", "ninety five dollars"),
        ("$95.00", "Ninety-five dollars."),
        ("$12.50", "twelve dollars and fifty cents"),
        ("£4.05", "four pounds and five pence"),
        ("$1,200", "twelve hundred dollars"),
        ("$100", "a hundred dollars"),
        ("$5 million", "five million dollars"),
        ("$0.50", "fifty cents"),
        ("9-5", "nine to five"),
        ("9:30-10:30", "nine thirty to ten thirty"),
        ("555-0142", "Five five five. Zero one four two"),
        ("2.5%", "two point five percent"),
        ("555-0142", "Five five five, zero one four two."),
        ("(415) 555-0100", "four one five, triple five, oh one double oh"),
        ("007", "double oh seven"),
        ("1960-03-03", "March third, nineteen sixty"),
        ("the 21st of May 2005", "May twenty first, two thousand and five"),
        ("3/14/2027", "fourteenth of March twenty twenty seven"),
        ("3 March 1905", "March the third nineteen oh five"),
        ("9:30 a.m.", "half past nine in the morning"),
        ("9.30am", "nine thirty AM"),
        ("at 930", "at 9:30"),
        ("9:05", "nine oh five"),
        ("14:45", "quarter to three in the afternoon"),
        ("9:00", "nine o'clock"),
        ("12 pm", "noon"),
        ("S-M-I-T-H", "Smith"),
        ("B as in boy, E, double L", "bell"),
        ("AB12", "A B one two"),
        ("Dr. O'Neil", "doctor ONeil"),
        ("we can't", "We cannot"),
        ("it's a check-up", "it is a checkup"),
        ("jo@example.com", "jo at example dot com"),
        ("José", "Jose"),
    ],
)
def test_two_ways_of_saying_one_thing(one, other):
    assert same_meaning(one, other)
    assert same_meaning(other, one)
    assert says(f"Well, so {one} then.", other)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("$195", "ninety five dollars"),
        ("$95.50", "95"),
        ("$1250", "$12.50"),
        ("$9.50", "$95"),
        ("£95", "$95"),
        ("fifteen", "fifty"),
        ("twenty five", "five"),
        ("555-0142", "555-0143"),
        ("five five five, zero one four two, two", "555 0142"),
        ("March 13th", "March 1"),
        ("March 3, 1960", "March 31"),
        ("9:30 pm", "9:30 am"),
        ("9:30", "9"),
        ("S-M-I-T-H-E", "Smith"),
        ("S-M-Y-T-H", "Smith"),
        ("open 9-5", "95"),
        ("unbooked", "booked"),
        ("Don", "Dan"),
        ("anything", "?"),
    ],
)
def test_what_differs_is_not_found(text, phrase):
    assert not mentions(text, phrase)


@pytest.mark.parametrize(
    ("text", "is_said"),
    [
        ("You are not booked.", False),
        ("I couldn't get you booked.", False),
        ("Nothing has been booked yet.", False),
        ("No, you are booked.", True),
        ("No problem you are booked.", True),
        ("Monday was not free but you are booked for Friday.", True),
        ("You were not booked. Now you are booked.", True),
    ],
)
def test_a_denial_mentions_a_phrase_without_saying_it(text, is_said):
    assert mentions(text, "booked")
    assert says(text, "booked") == is_said


def test_a_short_number_is_found_in_a_list():
    assert says("We have nine, ten or eleven.", "10")


def test_only_the_ear_takes_one_spelling_for_another():
    assert not says("Ask for Jon or Katherine", "John or Catherine")
    assert says("Ask for Jon or Katherine", "John or Catherine", by_ear=True)
    assert not says("Ask for Joan", "John", by_ear=True)
    assert not says("S-M-Y-T-H", "S-M-I-T-H", by_ear=True)


def test_other_languages():
    assert says("Cuesta noventa y cinco dólares.", "95 dólares", "es")
    assert says("您的预约已确认。", "已确认", "zh")
    assert says("कीमत ९५ है", "95", "hi")


def test_names_and_numbers_that_were_lost():
    said = "One moment. This is Maria Lopez, on five five five, zero one four two, born March third."

    assert facts(said) == ["maria", "lopez", "5550142", "march", "3"]
    assert lost_facts(said, "this is maria lopes on 555-0152 born march 3rd") == ["lopez", "5550142"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("0123456789", min_size=4, max_size=11), st.integers(0, 10), st.integers(1, 9))
def test_a_dictated_number_matches_itself_and_no_other(digits, place, shift):
    place %= len(digits)
    wrong = f"{digits[:place]}{(int(digits[place]) + shift) % 10}{digits[place + 1 :]}"
    spoken = " ".join(DIGITS[int(digit)] + "," * (index % 3 == 2) for index, digit in enumerate(digits))

    assert says(f"It is {spoken}.", digits)
    assert not says(f"It is {spoken}.", wrong)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(max_size=30) | st.text("0123456789:/-.,$ aopm'", max_size=20))
def test_any_text_means_what_it_means(text):
    assert same_meaning(text, text)
