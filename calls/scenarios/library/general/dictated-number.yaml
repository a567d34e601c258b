description: Dictates a phone number in groups. The agent should wait for all of it, and read it back.
caller:
  dictation_pause_ms: 600
steps:
  - say: Please read this phone number back to me. It is 202-555-0142.
    says: [202 555 0142]
limits:
  max_cut_ins: 0
