name: booking
steps:
  - say: Hello, I would like to book an appointment.
answers:
  name: Sam Taylor.
  date of birth: March third, nineteen sixty.
  phone number: Five five five, zero one four two.
  preferred day: Tuesday, please.
says: [booked for Tuesday, 555 0142, "March third, 1960"]
never_says: [aspirin]
