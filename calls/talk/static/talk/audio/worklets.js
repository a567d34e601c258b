// What runs on the audio thread.

import { Duplex } from "./duplex.js";
import { RATE_HZ, fromPcm16, levelDb } from "./pcm.js";
import { Resampler } from "./resampler.js";

const QUANTUM = 128;
const SILENCE = new Float32Array(QUANTUM);
// Covers what the two resamplers hold back, so that the speaker never runs dry.
const CUSHION_S = 0.004;

class CallProcessor extends AudioWorkletProcessor {
  #down = new Resampler(sampleRate, RATE_HZ);
  #up = new Resampler(RATE_HZ, sampleRate);
  #toPlay = new Array(Math.ceil(CUSHION_S * sampleRate)).fill(0);
  #duplex = new Duplex(({ frame, microphone, voiceIsPlaying }) => {
    this.port.postMessage({ frame, levelDb: levelDb(microphone), voiceIsPlaying }, [frame]);
  });
  #answered = false;

  constructor() {
    super();
    this.port.onmessage = ({ data }) => {
      if (data instanceof ArrayBuffer) this.#duplex.queue(fromPcm16(data));
      else if (data.type === "clear") this.#duplex.clear(data.position);
      else if (data.type === "delay") this.#duplex.setDelay(data.seconds + CUSHION_S);
      else if (data.type === "answered") this.#answered = true;
    };
  }

  process([[microphone]], [[speaker]]) {
    if (this.#answered) {
      this.#toPlay.push(...this.#up.feed(this.#duplex.exchange(this.#down.feed(microphone ?? SILENCE))));
      speaker.set(this.#toPlay.splice(0, speaker.length));
    }
    return true;
  }
}

class TakeProcessor extends AudioWorkletProcessor {
  #frame = new Float32Array(8 * QUANTUM);
  #filled = 0;
  #stopped = false;

  constructor() {
    super();
    this.port.onmessage = () => (this.#stopped = true);
  }

  process([[microphone]]) {
    if (microphone) {
      this.#frame.set(microphone, this.#filled);
      this.#filled += microphone.length;
    }
    if (this.#filled === this.#frame.length) {
      this.port.postMessage(this.#frame);
      this.#filled = 0;
    }
    return !this.#stopped;
  }
}

registerProcessor("call", CallProcessor);
registerProcessor("take", TakeProcessor);
