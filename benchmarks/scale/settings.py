"""The product's settings, with one addition: every response says how many queries it took."""

from voicelab.settings import *  # noqa: F403
from voicelab.settings import MIDDLEWARE

MIDDLEWARE = ["tests.support.scale.counting.counting_middleware", *MIDDLEWARE]
