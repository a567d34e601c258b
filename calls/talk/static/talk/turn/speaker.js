// Speaks a reply piece by piece. Each piece is fetched while those before it play, and starts as they end.

import { outputLatencyS } from "../audio/devices.js";
import { Refusal, overLink, persist, request, serverTiming } from "../http.js";

// Starting "now" would lose the first samples.
const LEAD_S = 0.02;
const ASK_AGAIN_IF_QUIET_MS = 30000;

export class Speaker {
  /** Grows as speech arrives. */
  receivedBytes = 0;
  /** Why speech stopped, if it did. The text is still shown. */
  failure = null;
  #context;
  #fields;
  #signal;
  #hooks;
  #fetched = Promise.resolve();
  #played = Promise.resolve();
  #playing = new Set();
  #freeAtS = 0;

  /** `mark(name, detail, at)` hears of each stage of each piece, and `onBreak` of a broken link. */
  constructor(context, fields, signal, hooks) {
    [this.#context, this.#fields, this.#signal, this.#hooks] = [context, fields, signal, hooks];
    signal.addEventListener("abort", () => this.#playing.forEach((source) => source.stop()));
  }

  get isPlaying() {
    return this.#playing.size > 0;
  }

  /** `tag` is "reply", or "status" for an announcement, which is dropped if `isStale()` once it is ready. */
  say(text, tag = "reply", isStale = () => false) {
    this.#hooks.mark(`${tag}_chunk`, { chars: text.length });
    this.#fetched = this.#fetched.then(async () => {
      if (this.failure || this.#signal.aborted) return;
      try {
        const audio = await this.#fetch(text, tag);
        if (!isStale() && !this.#signal.aborted) this.#play(audio, tag);
      } catch (error) {
        if (!this.#signal.aborted) this.failure = error;
      }
    });
  }

  /** Resolves when the link is free of speech. */
  allFetched() {
    return this.#fetched;
  }

  async allPlayed() {
    await this.#fetched;
    await this.#played;
  }

  async #fetch(text, tag) {
    const { mark, onBreak } = this.#hooks;
    mark(`${tag}_tts_request`);
    const wav = await persist((...watched) => this.#download(text, tag, ...watched), this.#signal, {
      quietMs: ASK_AGAIN_IF_QUIET_MS,
      onBreak: (error) => {
        mark(`${tag}_tts_retry`);
        onBreak(error);
      },
    });
    const audio = await this.#context.decodeAudioData(await wav.arrayBuffer());
    mark(`${tag}_audio_ready`, { audioMs: Math.round(audio.duration * 1000) });
    return audio;
  }

  async #download(text, tag, signal, heard) {
    const response = await request("/api/chat/speech/", { json: { ...this.#fields, text }, signal });
    this.#hooks.mark(`${tag}_tts_headers`, serverTiming(response.headers.get("Server-Timing")));
    const [reader, parts] = [response.body.getReader(), []];
    for (;;) {
      const { value, done } = await overLink(reader.read());
      if (done) return new Blob(parts);
      if (!parts.length) this.#hooks.mark(`${tag}_first_bytes`);
      heard();
      parts.push(value);
      this.receivedBytes += value.length;
    }
  }

  #play(audio, tag) {
    const context = this.#context;
    if (context.state !== "running") throw new Refusal("The browser is not letting this page make sound.");
    const source = new AudioBufferSourceNode(context, { buffer: audio });
    const startS = Math.max(context.currentTime + LEAD_S, this.#freeAtS);
    source.connect(context.destination);
    source.start(startS);
    this.#freeAtS = startS + audio.duration;
    this.#playing.add(source);
    this.#played = new Promise((resolve) => (source.onended = () => resolve(this.#playing.delete(source))));
    const latencyMs = outputLatencyS(context) * 1000;
    const audibleAt = performance.now() + (startS - context.currentTime) * 1000 + latencyMs;
    this.#hooks.mark(`${tag}_playback_estimate`, { outputLatencyMs: latencyMs }, audibleAt);
  }
}
