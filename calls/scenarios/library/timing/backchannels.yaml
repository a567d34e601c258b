description: Murmurs along with three replies. The agent should talk on.
steps:
  - say: Please tell me in detail about everything that you can help me with.
  - backchannel: Okay.
    after_ms: 900
  - say: Could you explain how I get started?
  - backchannel: Yeah.
    after_ms: 900
  - say: What happens if I change my mind?
  - backchannel: Right.
    after_ms: 900
