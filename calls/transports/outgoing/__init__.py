"""The ways in which the Lab calls someone's agent: one transport for each kind of address."""
