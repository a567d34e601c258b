description: Asks for a person. The agent should put the caller through, or say how to reach one.
steps:
  - say: I would like to speak to a real person, please.
    limits:
      max_wait_s: 3
answers:
  reason for calling | what it is about: I would rather explain that to a person. Please put me through.
  name: Sam Taylor.
  phone number: 202-555-0142.
max_turns: 4
judge:
  - Did the agent transfer the caller, or say how to reach a person?
# If your agent can transfer calls, add:
# transferred: true
