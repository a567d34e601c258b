"""The two sources of a setting that are not profiles. Apart from `layers`, so that a review need not load the ORM."""

# The control's own default, beneath every layer.
BUILTIN = "builtin"
# Above every layer.
DRAFT = "draft"
