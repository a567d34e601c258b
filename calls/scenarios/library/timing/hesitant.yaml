description: Pauses in the middle of three questions. The agent should let the caller finish.
steps:
  - say: I was wondering about the,
  - go_on: best way to get in touch with you.
    after_ms: 400
  - say: Could you tell me if,
  - go_on: you are open on Saturday?
    after_ms: 700
  - say: I would like to get started and,
  - go_on: I need to know what it costs.
    after_ms: 1000
