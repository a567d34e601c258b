"""The agents that the Lab runs itself."""
