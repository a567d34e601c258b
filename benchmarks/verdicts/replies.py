"""Replies with a phrase to check in each. Half are wrong in one number, name or negation.

The sets share no sentence, full name or seed. The comparison was tuned on all but `held-out`.
"""

import random
from dataclasses import dataclass
from itertools import cycle

ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen".split()  # noqa: SIM905
ONES += ["sixteen", "seventeen", "eighteen", "nineteen"]
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
MONTHS = ["January", "February", "March", "April", "June", "July", "August", "September", "October", "December"]
VOICES = ["ljspeech", "john", "kristin", "norman"]

SETS = {
    "tuning": {
        "price": ["A cleaning costs {}.", "That comes to {} with tax.", "The deposit is {}, and you get it back."],
        "phone": ["I have your number as {}.", "Please ring us on {} if anything changes."],
        "time": ["We can see you at {} on Friday.", "The shop closes at {} today."],
        "date": ["Your visit is on {}.", "The parcel should arrive by {}, I am told."],
        "name": [
            "You will be seeing {} this time.",
            "Thank you, I have the booking under {}.",
            "Ask for {} at the desk.",
        ],
        "names": "Sarah Miller/Sarah Mills, John Carter/Joan Carter, Priya Patel/Priya Kapoor, David Chen/Daniel Chen, "
        "Maria Lopez/Maria Gomez, Ahmed Khan/Ahmed Shah, Emily Clark/Emma Clark, Grace Okafor/Grace Okoye, "
        "Peter Novak/Peter Nolan, Catherine Reed/Caroline Reed, Brian Walsh/Ryan Walsh, Linda Nguyen/Linda Newton",
        "negation": [
            ("Your appointment is {}confirmed.", "", "not ", "confirmed"),
            ("We {} deliver on Sundays.", "can", "can't", "deliver on Sundays"),
            ("That plan {} cover fillings.", "does", "doesn't", "cover fillings"),
            ("There is {} charge for parking.", "no", "a", "no charge"),
            ("Your card {} charged today.", "was not", "was", "not charged"),
            ("I {} cancelled the order.", "have", "haven't", "cancelled the order"),
        ],
    },
    "more-tuning": {
        "price": [
            "Your balance is {} as of this morning.",
            "We charge {} for a call-out.",
            "It would be {} a night, with breakfast.",
            "I have refunded {} to your card.",
        ],
        "phone": ["Let me read that back: {}.", "Your reference is {}, so keep it handy.", "We will text {} shortly."],
        "time": ["Your table is ready at {} tomorrow.", "The driver comes at {}.", "I moved it to {}, as you asked."],
        "date": ["The policy ends on {}.", "I can offer {}, if that suits you.", "We got your letter on {}."],
        "name": ["Your adviser is {}.", "I will pass this to {} right away.", "The account belongs to {}, correct?"],
        "names": "James Wilson/James Watson, Anna Schmidt/Anna Schultz, Robert Kim/Robert King, Laura Bennett/Lauren "
        "Bennett, Carlos Rivera/Carlos Romero, Fatima Ali/Farida Ali, Michael Brown/Michelle Brown, Susan Taylor/Susan "
        "Tyler, Raj Sharma/Raj Verma, Helen Murphy/Helen Murray, Thomas Green/Thomas Grant, Olivia Rossi/Olivia Russo, "
        "Kevin Park/Karen Park, Nina Petrov/Nina Popov, George Adams/George Evans, Yuki Tanaka/Yuki Yamada",
        "negation": [
            ("The room is {}available that week.", "", "not ", "available"),
            ("You {} bring your dog.", "can", "cannot", "bring your dog"),
            ("We {} accept cash.", "do", "don't", "accept cash"),
            ("Your payment {} gone through.", "has", "hasn't", "gone through"),
            ("You {} need a referral.", "won't", "will", "will not need a referral"),
            ("The fee {} refundable.", "isn't", "is", "not refundable"),
            ("We {} ask for your password.", "never", "always", "never ask"),
            ("I {} find your booking.", "could", "couldn't", "find your booking"),
        ],
    },
    "tuning-names": {
        "price": [
            "The repair will be about {}.",
            "You still owe {} on that invoice.",
            "Membership is {} for the year.",
            "Shipping adds {} to the total.",
        ],
        "phone": ["The pharmacy's line is {}.", "So that was {}, is that right?", "Use the code {} at the gate."],
        "time": [
            "The last train leaves at {} tonight.",
            "Your lesson starts at {}.",
            "Please be here by {} on Monday.",
        ],
        "date": ["Your next bill is due on {}.", "The engineer can come on {}, in the morning.", "It expired on {}."],
        "name": ["I am putting you through to {}.", "The order was signed for by {}.", "Is {} the main driver?"],
        "names": "William Turner/William Tucker, Sofia Garcia/Sonia Garcia, Daniel Moore/Daniel Morris, Mei Wong/Mei "
        "Zhang, Omar Hassan/Omar Hussein, Rachel Cohen/Rachel Cole, Paul Anderson/Paul Henderson, Julia Weber/Julie "
        "Weber, Arjun Mehta/Arjun Gupta, Mark Davis/Mike Davis, Elena Ivanova/Elena Popova, Simon Baker/Simon Barker, "
        "Amara Mensah/Amara Boateng, Jessica Lee/Jennifer Lee, Luis Torres/Luis Flores, Hannah Scott/Hannah Stone",
        "negation": [
            ("Your prescription is {}ready to collect.", "", "not ", "ready to collect"),
            ("You {} change the flight online.", "can", "can't", "change the flight"),
            ("The price {} include insurance.", "does", "does not", "include insurance"),
            ("Your claim {} approved.", "was", "wasn't", "approved"),
            ("You {} eat before the test.", "shouldn't", "should", "should not eat"),
            ("We have {} rooms left.", "no", "some", "no rooms"),
            ("Pets {} allowed inside.", "aren't", "are", "not allowed"),
            ("We {} receive your form.", "did", "didn't", "receive your form"),
        ],
    },
    "held-out": {
        "price": [
            "The excess on your policy is {}.",
            "Two tickets come to {} in all.",
            "We took {} from your account yesterday.",
            "A new screen costs {}, fitted.",
        ],
        "phone": ["The night desk is on {}.", "I noted {} for you.", "Dial {} and ask for stores."],
        "time": ["Boarding begins at {}.", "The plumber is due at {} on Tuesday.", "We stop serving at {} tonight."],
        "date": ["Term starts on {}.", "Your trial runs until {}, then it renews.", "The refund went out on {}."],
        "name": ["Your driver today is {}.", "I have left a message for {}.", "Shall I book it with {} again?"],
        "names": "Andrew Collins/Andrew Cooper, Nadia Rahman/Nadia Karim, Steven Hall/Steven Hill, Lucy Morgan/Lisa "
        "Morgan, Jorge Ramirez/Jorge Martinez, Wei Liu/Wei Lin, Karen Foster/Sharon Foster, Tom Bradley/Tim Bradley, "
        "Anita Desai/Anita Joshi, Patrick Doyle/Patrick Boyle, Irina Volkova/Irina Sokolova, Ben Harris/Ben Harrison, "
        "Kofi Asante/Kofi Appiah, Claire Dubois/Claire Dupont, Ethan Wright/Nathan Wright, Megan Ross/Megan Reid",
        "negation": [
            ("Your parcel has {}left the depot.", "", "not ", "left the depot"),
            ("You {} park behind the shop.", "can", "can't", "park behind the shop"),
            ("The doctor {} work on Fridays.", "does", "doesn't", "work on Fridays"),
            ("The part {} in stock.", "is", "isn't", "in stock"),
            ("You {} be charged again.", "won't", "will", "will not be charged"),
            ("There are {} seats on that train.", "no", "still", "no seats"),
            ("Children {} admitted after eight.", "are not", "are", "not admitted"),
            ("I {} changed your address.", "have", "haven't", "changed your address"),
        ],
    },
}


@dataclass(frozen=True)
class Reply:
    kind: str
    text: str
    phrase: str
    is_right: bool
    voice: str
    speed: float


def in_words(number):
    if number >= 100:
        return f"{ONES[number // 100]} hundred" + (f" and {in_words(number % 100)}" if number % 100 else "")
    return ONES[number] if number < 20 else TENS[number // 10] + (f" {ONES[number % 10]}" if number % 10 else "")


def _other(chance, value, choices):
    return chance.choice([choice for choice in choices if choice != value])


# Each gives the right words, the wrong words, and the phrase as a scenario would write it.
def _price(chance):
    if chance.random() < 0.3:
        digit = chance.randint(3, 9)
        right, wrong = chance.sample([10 + digit, 10 * digit], 2)
    else:
        right = chance.randint(21, 480)
        wrong = right - right % 10 + _other(chance, right % 10, range(10))
    return (
        f"{in_words(right)} dollars",
        f"{in_words(wrong)} dollars",
        chance.choice([f"${right}", f"{in_words(right)} dollars"]),
    )


def _phone(chance):
    right = [chance.randint(2, 9), *(chance.randint(0, 9) for _ in range(6))]
    wrong, place = list(right), chance.randrange(7)
    wrong[place] = _other(chance, right[place], range(10))

    def spoken(digits):
        return ", ".join(" ".join(ONES[digit] for digit in group) for group in (digits[:3], digits[3:]))

    return spoken(right), spoken(wrong), "{}{}{}-{}{}{}{}".format(*right)


def _time(chance):
    hour, minutes = chance.randint(1, 12), chance.choice([10, 15, 30, 45, 50])
    wrong = chance.choice(
        [(_other(chance, hour, range(1, 13)), minutes), (hour, _other(chance, minutes, [15, 30, 50]))]
    )
    return f"{ONES[hour]} {in_words(minutes)}", " ".join(map(in_words, wrong)), f"{hour}:{minutes}"


def _date(chance):
    month, day = chance.choice(MONTHS), chance.randint(1, 28)

    def spoken(day):
        return f"{month} {day}{'th' if 3 < day < 21 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"

    return spoken(day), spoken(_other(chance, day, range(1, 29))), chance.choice([f"{day} {month}", f"{month} {day}"])


NUMBERS = {"price": _price, "phone": _phone, "time": _time, "date": _date}


def replies(name, count):
    """A third each of numbers, names and negations. Every voice says as many right replies as wrong ones."""
    chance, source, numbers = random.Random(name), SETS[name], cycle(NUMBERS)
    for index in range(count // 2):
        kind = ("number", "name", "negation")[index % 3]
        if kind == "negation":
            sentence, right, wrong, phrase = chance.choice(source["negation"])
        elif kind == "name":
            right, wrong = chance.sample(chance.choice(source["names"].split(", ")).split("/"), 2)
            sentence, phrase = chance.choice(source["name"]), right
        else:
            number = next(numbers)
            sentence, (right, wrong, phrase) = chance.choice(source[number]), NUMBERS[number](chance)
        for words in (right, wrong):
            voice = VOICES[index // 12 % len(VOICES)] if kind == "number" else VOICES[index % len(VOICES)]
            yield Reply(
                kind, sentence.format(words), phrase, words == right, voice, round(chance.uniform(0.9, 1.15), 2)
            )
