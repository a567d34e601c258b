description: Cuts in on three replies. Measures how long the agent talks on.
steps:
  - say: What is included in a full service?
  - cut_in: Sorry to stop you there but could you tell me what comes with a rental bike?
    after_ms: 700
  - cut_in: Hang on a moment because first I need to know how your returns policy works.
    after_ms: 700
  - cut_in: Actually never mind all that and just tell me how much a puncture repair costs.
    after_ms: 700
