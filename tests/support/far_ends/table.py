from tests.support.far_ends.livekit_agent import LiveKitEnd
from tests.support.far_ends.sip import SipEnd, SipOverTcpEnd
from tests.support.far_ends.sockets import MediaStreamsEnd, PipecatSocketEnd
from tests.support.far_ends.webrtc import SmallWebRtcEnd
from tests.support.hosted.table import HOSTED_ENDS

FAR_ENDS = {
    "media_streams": MediaStreamsEnd,
    "pipecat_websocket": PipecatSocketEnd,
    "small_webrtc": SmallWebRtcEnd,
    "livekit": LiveKitEnd,
    "sip_udp": SipEnd,
    "sip_tcp": SipOverTcpEnd,
    **HOSTED_ENDS,
}
