import numpy as np
import pytest

QUESTION = "Which of these is an animal?"


@pytest.mark.parametrize("place", range(3))
def test_the_right_option_is_the_likeliest_wherever_it_stands(http, place):
    options = ["A spoon", "A bridge"]
    options.insert(place, "A horse")

    answer = http.post("choices", json={"question": QUESTION, "options": options}).raise_for_status().json()

    chances = np.exp(answer["log_chances"])
    assert (chances[place] > 0.6, chances.sum()) == (True, pytest.approx(1, abs=1e-4))


@pytest.mark.parametrize("count", [0, 27])
def test_there_must_be_a_letter_for_each_option(http, count):
    response = http.post("choices", json={"question": QUESTION, "options": ["A horse"] * count})

    assert (response.status_code, response.json()["error"]["param"]) == (400, "options")
