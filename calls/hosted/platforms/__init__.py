"""Each hosted platform's API behind one interface. Nothing here needs Django's settings or a database."""

from calls.hosted.platforms.base import HostedApi
from calls.hosted.platforms.elevenlabs import ElevenLabsApi
from calls.hosted.platforms.retell import RetellApi
from calls.hosted.platforms.vapi import VapiApi

APIS: dict[str, type[HostedApi]] = {api.platform.key: api for api in (VapiApi, RetellApi, ElevenLabsApi)}
