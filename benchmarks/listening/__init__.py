"""How true and how quick reviews are, beside their peers. The generators and scorers also run as plain scripts."""
