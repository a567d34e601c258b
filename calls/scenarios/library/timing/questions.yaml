description: Five plain questions. Measures the wait for each reply.
steps:
  - say: What are your opening hours?
  - say: What can you help me with?
  - say: What is your address?
  - say: How much does it cost?
  - say: Which ways of paying do you accept?
