// When the phone sends its line to the watch: at most once a second, and often enough to show that it is alive.

const LEAST_GAP_MS = 1000;
export const HEARTBEAT_MS = 5000;

export class Mirror {
  #clock;
  #send;
  #sentAt = -Infinity;
  #sentText = "";
  #isSending = false;

  constructor(clock, send) {
    this.#clock = clock;
    this.#send = send;
  }

  /** Call it often with the current line. */
  async offer(line) {
    const text = JSON.stringify(line);
    const gapMs = text === this.#sentText ? HEARTBEAT_MS : LEAST_GAP_MS;
    if (this.#isSending || this.#clock() - this.#sentAt < gapMs) return;
    this.#sentAt = this.#clock();
    this.#sentText = text;
    this.#isSending = true;
    // The watch notices a line that did not arrive, by its age.
    await this.#send(line).catch(() => {});
    this.#isSending = false;
  }
}
