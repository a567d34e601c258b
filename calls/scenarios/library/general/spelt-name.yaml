description: Spells a surname, with pauses. The agent should wait for all of it, and say it back.
caller:
  dictation_pause_ms: 500
steps:
  - say: Please say my last name back to me. It is spelled H-O-L-L-O-W-A-Y.
    says: [Holloway]
limits:
  max_cut_ins: 0
