// The profiler. It records only while it is open.

import { byId, element } from "../dom.js";
import { bars, formatSeconds } from "../waterfall.js";
import { Trace, summarise } from "./trace.js";

const MOST_TRACES = 20;
const UNFINISHED = {
  recording: "Timing this turn…",
  interrupted: "This turn was interrupted before its reply played.",
  stopped: "This turn was stopped before its reply played.",
  muted: "This turn's reply was not spoken.",
  error: "This turn ended without a spoken reply.",
  vad_misfire: "No words were heard in this turn.",
  disabled: "The profiler was closed during this turn.",
};

const stat = (ms, name) =>
  element("div", { className: "lab-stat" }, element("b", {}, formatSeconds(ms / 1000)), element("span", {}, name));

function markRow({ name, at, detail }, started) {
  const tag = name.startsWith("status_") && element("span", { className: "lab-badge" }, "announcement");
  const numbers = Object.entries(detail ?? {})
    .map(([key, value]) => `${key} ${Math.round(value)}`)
    .join(", ");
  const time = element("td", { className: "number" }, `${Math.round(at - started)} ms`);
  return element("tr", {}, time, element("td", {}, element("code", {}, name), " ", tag), element("td", {}, numbers));
}

export class Profiler {
  #stages;
  #traces = [];
  #count = 0;

  constructor(stages) {
    this.#stages = stages;
    byId("gauge").onclick = () => this.#toggle();
    byId("download-traces").onclick = () => this.#download();
  }

  /** A new trace, or null while the profiler is closed. */
  begin(started) {
    if (byId("profiler").hidden) return null;
    const trace = new Trace(++this.#count, started, () => this.#show());
    this.#traces = [...this.#traces, trace].slice(-MOST_TRACES);
    return trace;
  }

  #toggle() {
    const isOpen = !byId("profiler").toggleAttribute("hidden");
    byId("gauge").setAttribute("aria-expanded", isOpen);
    if (!isOpen) this.#traces.forEach((trace) => trace.close("disabled"));
  }

  #show() {
    const trace = this.#traces.at(-1);
    const summary = summarise(trace, this.#stages);
    byId("profile").replaceChildren(
      ...(summary ? this.#figures(summary, trace) : [UNFINISHED[trace.status] ?? UNFINISHED.error]),
    );
    byId("marks").replaceChildren(...trace.marks.map((mark) => markRow(mark, trace.started)));
    byId("download-traces").disabled = false;
    byId("download-traces").textContent =
      `Download ${this.#traces.length} trace${this.#traces.length === 1 ? "" : "s"}`;
  }

  #figures({ totalMs, speechToAudioMs, stages }, trace) {
    const stats = [stat(totalMs, "last speech to reply"), stat(speechToAudioMs, "with the speaking time")];
    const parts = stages.map(({ label, ms, percent }) => ({
      label,
      seconds: ms / 1000,
      note: `${percent.toFixed(1)}%`,
    }));
    const source = trace.inCall && "In a call, the stages are the engine's own account of the wait.";
    const note = element("p", { className: "lab-muted lab-small" }, source);
    return [element("div", { className: "lab-stats" }, ...stats), bars(parts), note];
  }

  #download() {
    const traces = this.#traces.map((trace) => ({ ...trace, summary: summarise(trace, this.#stages) }));
    const href = URL.createObjectURL(new Blob([JSON.stringify(traces, null, 2)], { type: "application/json" }));
    element("a", { href, download: "voice-latency.json" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }
}
