description: Cuts in on three replies. Measures how long the agent talks on.
steps:
  - say: Please tell me in detail about everything that you can help me with.
  - cut_in: Sorry to stop you there but could you tell me when you are open during the week?
    after_ms: 700
  - cut_in: Hang on a moment because first I need to know what happens if I change my mind.
    after_ms: 700
  - cut_in: Actually never mind all that and just tell me the best way to get in touch with you.
    after_ms: 700
