"""One outgoing SIP call, over UDP or TCP, with G.711 audio over RTP."""
