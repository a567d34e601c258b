"""Controls, the layers that set them, drafts, and the instructions that result."""
