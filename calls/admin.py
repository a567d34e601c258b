"""Each subject registers its own pages. The list of calls shows their reviews, and so is in `reviews.admin`."""

from calls.agents import admin as agents_admin  # noqa: F401
from calls.scenarios import admin as scenarios_admin  # noqa: F401
