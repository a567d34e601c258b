description: Speaks slowly, and stops to think in the middle of three questions. The agent should let the caller finish.
caller:
  voice: norman
  speed: 0.75
steps:
  - say: Hello, I was hoping that you could tell me,
  - go_on: what you are able to help with.
    after_ms: 700
  - say: And I would also like to know if,
  - go_on: somebody is there at the weekend.
    after_ms: 900
  - say: The last thing that I wanted was the,
  - go_on: best way to get in touch with you.
    after_ms: 800
limits:
  max_cut_ins: 0
