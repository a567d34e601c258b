"""From a timeline and events to findings, a score and recommendations. Pure."""
