"""What businesses commonly ask for, and ways of asking that share no word with it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CommonTopic:
    # What a scenario may call it.
    names: tuple[str, ...]
    questions: tuple[str, ...]
    # An answer on one topic of a family serves for the others, if they have none.
    family: str = ""


def _topic(names: str, questions: str, family: str = "") -> CommonTopic:
    return CommonTopic(
        tuple(names.split(", ")), tuple(f"{part.strip()}?" for part in questions.split("?")[:-1]), family
    )


COMMON_TOPICS = (
    _topic(
        "name, full name, your name, patient name, customer name",
        "Who am I speaking with? Who is calling? What should I call you? What name is it under? Who is this for? "
        "What is your first and last name?",
        "name",
    ),
    _topic("first name, given name", "What is your first name?", "name"),
    _topic("last name, surname, family name", "What is your last name? What is your surname?", "name"),
    _topic(
        "phone number, phone, telephone, mobile number, callback number, contact number",
        "What number can we reach you on? How can we call you back? What is your cell? Where can we text you? "
        "What is the best number for you? What number are you calling from?",
    ),
    _topic(
        "date of birth, birthday, birth date, dob",
        "When were you born? What is your birthday? What day, month and year were you born?",
    ),
    _topic("email, email address, e-mail", "Where should we email it? What is your email?"),
    _topic(
        "address, street address, home address, delivery address",
        "Where do you live? Where should we deliver it? Where are you located? What street are you on? "
        "Where should we send someone?",
        "place",
    ),
    _topic("zip code, postcode, postal code", "What is your zip? What is your postal code?", "place"),
    _topic(
        "reason, reason for calling, reason for the visit, problem, symptoms, request, service",
        "How can I help you? What can I do for you today? What brings you in? What seems to be the problem? "
        "What is this regarding? What is the appointment for? What do you need? What is going on?",
    ),
    _topic(
        "day, date, preferred day, appointment date, preferred date, appointment day",
        "When would you like to come in? Which day works for you? When are you available? What date did you want?",
        "when",
    ),
    _topic(
        "time, preferred time, appointment time, time of day",
        "What time works for you? Morning or afternoon? What time would you like?",
        "when",
    ),
    _topic(
        "insurance, insurance provider, insurer, health plan",
        "Who are you insured with? Do you have coverage? Who is your carrier? What plan are you on?",
    ),
    _topic(
        "party size, number of people, guests, number of guests",
        "How many people? How many will be joining? A table for how many? How big is your group?",
    ),
    _topic("payment, payment method", "How would you like to pay? Cash or card?"),
    _topic(
        "account number, member id, customer number, loyalty number", "What is your membership number? What is your ID?"
    ),
    _topic("order number, booking reference, confirmation number", "Do you have a reference? Which order is it?"),
    _topic("card number, credit card", "What is the number on your card?"),
    _topic(
        "new or existing patient, new patient, new customer, returning customer",
        "Have you been here before? Is this your first time with us? Are you already a customer?",
    ),
)
