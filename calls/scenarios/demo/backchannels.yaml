description: Murmurs along with three replies. The agent should talk on.
steps:
  - say: What is included in a full service?
  - backchannel: Okay.
    after_ms: 900
  - say: What comes with a rental bike?
  - backchannel: Yeah.
    after_ms: 900
  - say: How does your returns policy work?
  - backchannel: Right.
    after_ms: 900
