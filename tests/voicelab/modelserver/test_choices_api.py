import numpy as np
import pytest

QUESTION = 'Which question has the same meaning as "When were you born?"'


@pytest.mark.parametrize("place", range(3))
def test_the_right_option_is_the_likeliest_wherever_it_stands(http, place):
    options = ["What is your name?", "What is your address?"]
    options.insert(place, "What is your date of birth?")

    answer = http.post("choices", json={"question": QUESTION, "options": options}).raise_for_status().json()

    chances = np.exp(answer["log_chances"])
    assert (chances[place] > 0.6, chances.sum()) == (True, pytest.approx(1, abs=1e-4))


@pytest.mark.parametrize("count", [0, 27])
def test_there_must_be_a_letter_for_each_option(http, count):
    response = http.post("choices", json={"question": QUESTION, "options": ["Yes"] * count})

    assert (response.status_code, response.json()["error"]["param"]) == (400, "options")
