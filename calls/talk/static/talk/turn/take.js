// Hold to talk: one recording, made at 16 kHz to send at once and at 48 kHz to keep.

import { closeMicrophone, inputLatencyS, listen, loadWorklets, openMicrophone } from "../audio/devices.js";
import { RATE_HZ, levelDb, toPcm16, toWav } from "../audio/pcm.js";
import { Resampler } from "../audio/resampler.js";

const ARCHIVE_HZ = 48000;
// The most that fits the limit on a private upload.
export const LONGEST_TAKE_S = 75;
const FAINTEST_SPEECH_DB = -60;

/** The first and last of these frame levels that are speech, judged by loudness alone; null if none is. */
export function speechSpan(levelsDb) {
  const sorted = levelsDb.toSorted((a, b) => a - b);
  const [floor, peak] = [sorted[Math.floor(sorted.length / 10)], sorted.at(-1)];
  if (!(peak > FAINTEST_SPEECH_DB)) return null;
  const isSpeech = (level) => level >= Math.min(peak - 6, Math.max(floor + 10, peak - 30));
  return [levelsDb.findIndex(isSpeech), levelsDb.findLastIndex(isSpeech)];
}

export class Take {
  #context;
  #copies;
  #levelsDb = [];
  #frameMs = 0;
  #beganAt = Infinity;
  #isOver = false;
  #release = () => {};

  constructor(context) {
    this.#context = context;
    this.#copies = [RATE_HZ, ARCHIVE_HZ].map((hz) => ({
      hz,
      resampler: new Resampler(context.sampleRate, hz),
      parts: [],
    }));
  }

  get seconds() {
    return (this.#levelsDb.length * this.#frameMs) / 1000;
  }

  /** Calls `onFrame` with each level in decibels. Rejects with a MicrophoneError. */
  async start(onFrame) {
    // The first words are lost until the microphone is open, so that is asked for first.
    const microphone = openMicrophone();
    const [stream] = await Promise.all([microphone, loadWorklets(this.#context)]).catch((error) => {
      microphone.then(closeMicrophone, () => {});
      throw error;
    });
    if (this.#isOver) return closeMicrophone(stream);
    const node = listen(this.#context, stream, "take");
    const latencyMs = inputLatencyS(stream) * 1000;
    node.port.onmessage = ({ data: frame }) => {
      for (const { resampler, parts } of this.#copies) parts.push(toPcm16(resampler.feed(frame)));
      this.#levelsDb.push(levelDb(frame));
      this.#frameMs = (frame.length / this.#context.sampleRate) * 1000;
      // A frame can only be late, so the earliest start that any of them implies is the true one.
      this.#beganAt = Math.min(this.#beganAt, performance.now() - this.seconds * 1000 - latencyMs);
      onFrame(this.#levelsDb.at(-1));
    };
    this.#release = () => {
      node.port.onmessage = null;
      node.port.postMessage("stop");
      node.disconnect();
      closeMicrophone(stream);
    };
  }

  /** Both files, and when speech began and ended on the page's clock; null if it held none. */
  finish() {
    this.#isOver = true;
    this.#release();
    const span = speechSpan(this.#levelsDb);
    if (!span) return null;
    const [compact, archive] = this.#copies.map(({ hz, parts }) => toWav(parts, hz));
    const [speechStartAt, speechEndAt] = [span[0], span[1] + 1].map((frames) => this.#beganAt + frames * this.#frameMs);
    return { compact, archive, speechStartAt, speechEndAt, releasedAt: performance.now() };
  }
}
