// The 48 kHz copies of takes. They are sent only while no turn needs the link.

import { Upload } from "./upload.js";

export class Archives {
  /** The copy being sent, if one is. */
  upload = null;
  #waiting = [];
  #paused = null;
  #onFailure;

  constructor(onFailure) {
    this.#onFailure = onFailure;
  }

  get isEmpty() {
    return !this.#waiting.length;
  }

  add(recordingId, file) {
    this.#waiting.push({ url: `/api/chat/recordings/${recordingId}/archive/`, file });
  }

  pause() {
    this.#paused?.abort();
    this.#paused = this.upload = null;
  }

  async resume() {
    if (this.#paused) return;
    const { signal } = (this.#paused = new AbortController());
    while (this.#waiting.length) {
      const [{ url, file }] = this.#waiting;
      this.upload = new Upload("archive", file);
      await this.upload.send(url, {}, signal).catch((error) => signal.aborted || this.#onFailure(error));
      if (signal.aborted) return;
      this.#waiting.shift();
    }
    this.#paused = this.upload = null;
  }
}
