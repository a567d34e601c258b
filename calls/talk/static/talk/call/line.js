// The page's end of a full-duplex call.

import {
  closeMicrophone,
  inputLatencyS,
  listen,
  loadWorklets,
  openMicrophone,
  outputLatencyS,
  wake,
} from "../audio/devices.js";

const READ_LATENCY_EVERY_MS = 1000;
// About two seconds of the microphone.
const BACKLOG_BYTES = 64000;

export class Line {
  #context = wake();
  #stream;
  #socket;
  #timer;
  #end;
  #isMuted = false;

  /**
   * Resolves when the call is over, with the server's `failure`, or `lost` if the socket broke.
   * Rejects with a MicrophoneError before anything is dialled.
   */
  async hold(query, { onRinging, onAnswered, onFrame }) {
    const ended = new Promise((resolve) => (this.#end = resolve));
    const microphone = openMicrophone();
    const ready = Promise.all([microphone, loadWorklets(this.#context)]);
    try {
      const opened = await Promise.race([ready, ended]);
      if (!Array.isArray(opened)) return opened;
      [this.#stream] = opened;
      this.mute(this.#isMuted);
      this.#connect(query, listen(this.#context, this.#stream, "call").port, { onRinging, onAnswered, onFrame });
      return await ended;
    } finally {
      clearInterval(this.#timer);
      this.#socket?.close(1000);
      // Hanging up at the permission prompt leaves the microphone still to come.
      microphone.then(closeMicrophone, () => {});
      this.#context.close();
    }
  }

  hangUp() {
    this.#end({ failure: "" });
  }

  get isMuted() {
    return this.#isMuted;
  }

  mute(muted) {
    this.#isMuted = muted;
    this.#stream?.getAudioTracks().forEach((track) => (track.enabled = !muted));
  }

  #connect(query, audioThread, { onRinging, onAnswered, onFrame }) {
    const url = new URL(`/ws/talk/call/?${new URLSearchParams(query)}`, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = (this.#socket = new WebSocket(url));
    socket.binaryType = "arraybuffer";
    socket.onclose = () => this.#end({ lost: true });
    socket.onmessage = ({ data }) => {
      if (data instanceof ArrayBuffer) return audioThread.postMessage(data, [data]);
      const message = JSON.parse(data);
      audioThread.postMessage(message);
      if (message.type === "ringing") onRinging(message);
      if (message.type === "answered") onAnswered();
      if (message.type === "ended") this.#end(message);
    };
    audioThread.onmessage = ({ data: { frame, ...heard } }) => {
      if (socket.readyState !== WebSocket.OPEN) return;
      socket.send(frame);
      onFrame({ ...heard, backlogged: socket.bufferedAmount > BACKLOG_BYTES });
    };
    const tellDelay = () => {
      audioThread.postMessage({ type: "delay", seconds: outputLatencyS(this.#context) + inputLatencyS(this.#stream) });
    };
    tellDelay();
    this.#timer = setInterval(tellDelay, READ_LATENCY_EVERY_MS);
    this.#stream.getAudioTracks()[0].onended = () => this.#end({ failure: "The microphone was disconnected." });
  }
}
