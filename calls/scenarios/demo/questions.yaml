description: Five plain questions. Measures the wait for each reply.
steps:
  - say: What time do you open on Saturday?
  - say: How much does a puncture repair cost?
  - say: What is the address of the shop?
  - say: Can I rent a bike for a day?
  - say: Do you take credit cards?
