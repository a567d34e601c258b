description: Says only "Stop!" over a long reply. The agent should stop.
steps:
  - say: Please tell me in detail about everything that you can help me with.
  - cut_in: Stop!
    after_ms: 800
limits:
  max_ignored_interruptions: 0
