// One file on its way to the Lab, with evidence of how far it has got.
//
// A browser counts bytes when it hands them to the operating system, which may take a whole recording at once and
// need a minute to send it. So the server is asked how many have arrived, and its count is the one shown.

import { newId } from "../dom.js";
import { LinkError, failureOf, persist, requestJson, serverTiming, sessionHeaders, toForm } from "../http.js";

const ASK_EVERY_MS = 1000;
// On a good link, what has been handed over has arrived. That is assumed for this long, until the server says.
const TRUST_BROWSER_MS = 2500;
const RATE_OVER_MS = 5000;
// Longer than the status line gives a transcription.
const RESEND_IF_QUIET_MS = 45000;

export class Upload {
  /** Grows whenever bytes move, also when they move again after a broken attempt. */
  moves = 0;
  /** Once it has been answered: its entry in the turn's timeline, and the server's durations. */
  transfer = null;
  timingMs = {};
  #handedBytes = 0;
  #arrivedBytes = null;
  #counts = [];
  #heard;
  #attemptedAt = performance.now();

  constructor(kind, file) {
    this.kind = kind;
    this.file = file;
    this.totalBytes = file.size;
  }

  get sentBytes() {
    return Math.min(this.#arrivedBytes ?? this.#handedBytes, this.totalBytes);
  }

  get isDelivered() {
    if (this.transfer) return true;
    const isKnown = this.#arrivedBytes !== null || performance.now() - this.#attemptedAt < TRUST_BROWSER_MS;
    return isKnown && this.sentBytes === this.totalBytes;
  }

  /** Over the last few seconds; null until there has been one. */
  get bytesPerS() {
    const now = performance.now();
    const [since, bytes] = this.#counts.findLast(([at]) => now - at >= RATE_OVER_MS) ?? this.#counts[0] ?? [now];
    return now - since < ASK_EVERY_MS ? null : ((this.sentBytes - bytes) * 1000) / (now - since);
  }

  /** The server's answer. It is sent again for as long as the link breaks. */
  async send(url, fields, signal, onBreak) {
    const form = toForm(fields);
    form.set("file", this.file, this.kind);
    this.startedAt = performance.now();
    const attempt = (...watched) => this.#attempt(url, form, ...watched);
    const xhr = await persist(attempt, signal, { onBreak, quietMs: RESEND_IF_QUIET_MS });
    this.endedAt = performance.now();
    this.timingMs = serverTiming(xhr.getResponseHeader("Server-Timing"));
    const seconds = (this.endedAt - this.startedAt) / 1000;
    this.transfer = { kind: this.kind, bytes: this.file.size, seconds, server_s: (this.timingMs.total ?? 0) / 1000 };
    return xhr.responseText ? JSON.parse(xhr.responseText) : null;
  }

  async #attempt(url, form, signal, heard) {
    this.#heard = heard;
    const [xhr, id, over] = [new XMLHttpRequest(), newId(), new AbortController()];
    this.#restart();
    xhr.open("POST", url);
    for (const header of Object.entries({ ...sessionHeaders(), "X-Upload-Id": id })) xhr.setRequestHeader(...header);
    xhr.upload.onprogress = ({ loaded, total }) => {
      if (loaded <= this.#handedBytes) return;
      [this.#handedBytes, this.totalBytes] = [loaded, total];
      this.#count();
    };
    signal.addEventListener("abort", () => xhr.abort(), { signal: over.signal });
    this.#askLater(id, over.signal);
    await new Promise((resolve) => {
      xhr.onloadend = resolve;
      xhr.send(form);
    });
    over.abort();
    signal.throwIfAborted();
    if (xhr.status >= 200 && xhr.status < 300) return xhr;
    this.#restart();
    throw xhr.status ? failureOf(xhr.status, xhr.responseText) : new LinkError();
  }

  #askLater(id, signal) {
    setTimeout(async () => {
      if (signal.aborted) return;
      const { bytes } = await requestJson(`/lab/talk/arrived/${id}/`, { signal }).catch(() => ({}));
      if (signal.aborted) return;
      if (bytes > (this.#arrivedBytes ?? 0)) {
        // The rate starts afresh from the server's count, since the browser's ran ahead of it.
        if (this.#arrivedBytes === null) this.#counts.length = 1;
        this.#arrivedBytes = bytes;
        this.#count();
      }
      if (this.#arrivedBytes !== this.totalBytes) this.#askLater(id, signal);
    }, ASK_EVERY_MS);
  }

  #restart() {
    [this.#handedBytes, this.#arrivedBytes, this.#attemptedAt] = [0, null, performance.now()];
    this.#counts = [[this.#attemptedAt, 0]];
  }

  #count() {
    this.#heard();
    this.moves++;
    this.#counts.push([performance.now(), this.sentBytes]);
  }
}
