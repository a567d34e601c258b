// One spoken turn's marks, on the page's clock. A trace holds times and numbers, and never audio or words.

const MOST_MARKS = 2000;

export class Trace {
  status = "recording";
  marks = [];
  #onChange;

  constructor(id, started, onChange = () => {}) {
    [this.id, this.started, this.#onChange] = [id, started, onChange];
  }

  mark(name, detail, at = performance.now()) {
    if (this.status !== "recording" || this.marks.length >= MOST_MARKS) return;
    const numbers = Object.entries(detail ?? {}).filter(([, value]) => Number.isFinite(value));
    this.marks.push({ name, at, ...(numbers.length && { detail: Object.fromEntries(numbers) }) });
    // Only the reply ends the wait. An announcement's marks begin with "status_".
    if (name === "reply_playback_estimate") this.status = "complete";
    this.#onChange();
  }

  notePrefill({ total, processed, cache, time_ms }, at) {
    const last = this.marks.findLast((mark) => mark.name === "prefill_progress");
    if (last?.detail.processed !== processed)
      this.mark("prefill_progress", { total, processed, cache, timeMs: time_ms }, at);
  }

  close(status) {
    if (this.status !== "recording") return;
    this.status = status;
    this.#onChange();
  }
}

/** The wait, divided among `stages` (calls/talk/traces.py declares them); null if no reply was played. */
export function summarise({ marks, started }, stages) {
  const when = (name, isLast) => marks[isLast ? "findLast" : "find"]((mark) => mark.name === name)?.at;
  const [start, end] = [when("last_speech", true), when(stages.at(-1).mark)];
  if (!(end > start)) return null;
  let reached = start;
  const parts = stages.map(({ label, mark, last }) => {
    const ms = Math.min(end, Math.max(reached, when(mark, last) ?? reached)) - reached;
    reached += ms;
    return { label, ms, percent: (100 * ms) / (end - start) };
  });
  return { totalMs: end - start, speechToAudioMs: end - started, stages: parts };
}

// In a call the server does the work, and reports how long each part of the wait took. These marks follow each part.
const MARKS_AFTER = {
  end_silence: ["endpoint"],
  transcription: ["transcript_ready", "send"],
  retrieval: [],
  first_token: ["first_model_token"],
  tool: ["first_text"],
  first_clause: ["reply_chunk", "reply_tts_request"],
  speech: ["reply_first_bytes", "reply_audio_ready"],
};

/** The marks of a call's `reply_timed` event, in milliseconds from the start of the call. */
export function marksOfReply({ caller_end_s, at_s, stages_ms }) {
  let at = caller_end_s * 1000;
  const between = Object.entries(MARKS_AFTER).flatMap(([stage, names]) => {
    at += stages_ms[stage] ?? 0;
    return names.map((name) => [name, at]);
  });
  return [["last_speech", caller_end_s * 1000], ...between, ["reply_playback_estimate", at_s * 1000]];
}
