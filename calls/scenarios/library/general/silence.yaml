description: Says nothing for ten seconds, and then speaks. The agent should still be there, and answer.
steps:
  - say: Hello. Just a moment please, I need to find something.
  - stay_silent: true
    after_ms: 10000
  - say: Sorry about that. What can you help me with?
    limits:
      max_wait_s: 3
