description: Books an appointment, giving whichever details the agent asks for.
steps:
  - say: Hello, I would like to book an appointment.
# What your agent may ask for, in any order, and the caller's answer to each.
answers:
  name: Sam Taylor.
  date of birth: March third, nineteen sixty.
  phone number: 202-555-0142.
  preferred day: Tuesday, please.
  reason for the visit: Just a check-up.
# What it must and must not say, anywhere in the call.
says: [booked]
never_says: [aspirin]
