// Both directions of a call on one clock: each sample that the microphone gives plays one sample of the agent.

import { FRAME_SAMPLES, RATE_HZ, toPcm16 } from "./pcm.js";

const REPORT_BYTES = 12;
const LONGEST_DELAY_S = 2;

export class Duplex {
  #onFrame;
  #chunks = [];
  #intoChunk = 0;
  #position = 0;
  #delay = 0;
  #microphone = new Float32Array(FRAME_SAMPLES);
  #filled = 0;
  #run = null;

  /** `onFrame` is given each frame as the server reads it (see calls/lines/browser.py), and the microphone's audio. */
  constructor(onFrame) {
    this.#onFrame = onFrame;
  }

  /** From playing a sound to getting it back from the microphone. */
  setDelay(seconds) {
    this.#delay = Math.round(Math.min(seconds, LONGEST_DELAY_S) * RATE_HZ);
  }

  queue(audio) {
    if (audio.length) this.#chunks.push(audio);
  }

  clear(position) {
    this.#chunks = [];
    this.#intoChunk = 0;
    this.#position = position;
    if (this.#run) this.#run.ended = true;
  }

  /** Takes some of the microphone, and returns as much of the agent. */
  exchange(heard) {
    const voice = new Float32Array(heard.length);
    for (let index = 0; index < heard.length; index++) {
      voice[index] = this.#nextVoiceSample();
      this.#microphone[this.#filled++] = heard[index];
      if (this.#filled === FRAME_SAMPLES) this.#endFrame();
    }
    return voice;
  }

  // A frame reports one unbroken run, so audio that comes after a break waits for the next frame.
  #nextVoiceSample() {
    const chunk = this.#chunks[0];
    if (!chunk && this.#run) this.#run.ended = true;
    if (!chunk || this.#run?.ended) return 0;
    this.#run ??= { position: this.#position, start: this.#filled, count: 0, ended: false };
    this.#run.count++;
    this.#position++;
    const sample = chunk[this.#intoChunk++];
    if (this.#intoChunk === chunk.length) {
      this.#chunks.shift();
      this.#intoChunk = 0;
    }
    return sample;
  }

  #endFrame() {
    const { position, start, count } = this.#run ?? { position: this.#position, start: 0, count: 0 };
    const frame = new DataView(new ArrayBuffer(REPORT_BYTES + 2 * FRAME_SAMPLES));
    frame.setUint32(0, position, true);
    frame.setUint16(4, start, true);
    frame.setUint16(6, count, true);
    frame.setUint32(8, this.#delay, true);
    new Int16Array(frame.buffer, REPORT_BYTES).set(toPcm16(this.#microphone));
    this.#onFrame({ frame: frame.buffer, microphone: this.#microphone, voiceIsPlaying: count > 0 });
    this.#filled = 0;
    this.#run = null;
  }
}
