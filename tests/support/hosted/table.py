from tests.support.hosted.elevenlabs import ElevenLabsEnd
from tests.support.hosted.retell import RetellEnd
from tests.support.hosted.vapi import VapiEnd

HOSTED_ENDS = {end.platform: end for end in (VapiEnd, RetellEnd, ElevenLabsEnd)}
