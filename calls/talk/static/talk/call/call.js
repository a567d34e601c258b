// A call on the page: its line, its stages and its transcript.

import { watchStages } from "../../assistant/stages.js";
import { ANSWER_WITHIN_MS, pause, persist, requestJson } from "../http.js";
import { marksOfReply } from "../profiler/trace.js";
import { resting, stageStep } from "../status/steps.js";
import { formatSeconds } from "../waterfall.js";
import { Line } from "./line.js";

const POLL_MS = 700;
// The gap between two clauses is not worth a change of label.
const STILL_SPEAKING_MS = 400;

export class Call {
  #line = new Line();
  #page;
  #over = new AbortController();
  #record = null;
  #seen = 0;
  #answeredAt = null;
  #entry = null;
  #prefills = new Map();
  #voiceAt = -Infinity;
  #callerBeganS = 0;
  #isBacklogged = false;

  /** `page` has the `log`, `status` and `profiler` to report to, and `showLevel`. */
  constructor(page) {
    this.#page = page;
  }

  get step() {
    if (!this.#record) return resting("opening");
    if (this.#answeredAt === null) return { name: "ringing" };
    if (this.#isBacklogged) return { name: "call_audio" };
    if (performance.now() - this.#voiceAt < STILL_SPEAKING_MS) return resting("speaking");
    if (this.#entry?.stage && this.#entry.stage !== "done") return stageStep(this.#entry);
    return resting(this.#line.isMuted ? "muted" : "listening");
  }

  /** How it ended, with the `url` of its record if it got one. */
  async hold(query) {
    let following = null;
    const ending = await this.#line.hold(query, {
      onRinging: (record) => {
        this.#record = record;
        following = this.#follow();
      },
      onAnswered: () => (this.#answeredAt = performance.now()),
      onFrame: ({ levelDb, voiceIsPlaying, backlogged }) => {
        if (voiceIsPlaying) this.#voiceAt = performance.now();
        this.#isBacklogged = backlogged;
        this.#page.showLevel(levelDb);
      },
    });
    this.#over.abort();
    await following;
    return { ...ending, url: this.#record?.url };
  }

  hangUp() {
    this.#line.hangUp();
  }

  mute(isMuted) {
    this.#line.mute(isMuted);
  }

  async #follow() {
    const { signal } = this.#over;
    const onAnswer = () => this.#page.status.answered();
    const stopWatching = watchStages(this.#record.call_id, (entry) => this.#hearBoard(entry), { onAnswer });
    while (!signal.aborted) {
      // The socket decides when the call is lost. A missed poll is made up by the next.
      await pause(POLL_MS, signal)
        .then(() => persist((watched) => this.#readEvents(watched), signal, { quietMs: ANSWER_WITHIN_MS }))
        .catch(() => {});
    }
    stopWatching();
  }

  #hearBoard(entry) {
    this.#entry = entry;
    if (entry.prompt_progress) this.#prefills.set(entry.request_id, entry.prompt_progress);
    this.#page.status.refresh();
  }

  async #readEvents(signal) {
    const { events, seen } = await requestJson(`${this.#record.progress_url}?seen=${this.#seen}`, { signal });
    const { log } = this.#page;
    this.#seen = seen;
    for (const event of events) {
      if (event.type === "caller_said") {
        this.#callerBeganS = event.at_s;
        log.add("you").write(event.text);
      } else if (event.type === "voice_said") {
        const said = log.add("voice");
        said.write(event.text);
        if (event.cut_off) said.remark("Interrupted");
      } else if (event.type === "notice") {
        log.note(event.text);
      } else if (event.caller_end_s !== null) {
        log.note(`Answered after ${formatSeconds(event.at_s - event.caller_end_s)}`);
        this.#profile(event);
      }
    }
  }

  // The call's clock is this page's own audio clock, counted from the answer.
  #profile(reply) {
    const onPageClock = (ms) => this.#answeredAt + ms;
    const trace =
      reply.stages_ms.end_silence !== undefined && this.#page.profiler.begin(onPageClock(this.#callerBeganS * 1000));
    if (!trace) return;
    Object.assign(trace, { inCall: true }, reply.cold && { cold: true });
    trace.mark("speech_start", undefined, trace.started);
    for (const [name, ms] of marksOfReply(reply)) {
      const prefill = name === "first_model_token" && this.#prefills.get(reply.request_id);
      if (prefill) trace.notePrefill(prefill, onPageClock(ms));
      trace.mark(name, undefined, onPageClock(ms));
    }
  }
}
