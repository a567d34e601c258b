// The live call. Stages are pushed over a socket; the record's status and transcript are polled.

import { STAGE_WORDING, describeStage, watchStages } from "../assistant/stages.js";

const POLL_MS = 700;
const ANSWER_WITHIN_MS = 10000;
const page = document.getElementById("live-call");
const status = document.getElementById("call-status");

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function showStages(entry) {
  if (!entry.stage) return;
  document.getElementById("stage-now").textContent = describeStage(entry);
  const steps = Object.entries(entry.entered).sort(([, a], [, b]) => a - b).map(([stage, seconds]) => {
    const step = element("li", STAGE_WORDING[stage]);
    step.dataset.stage = stage;
    step.append(element("small", `at ${Math.round(seconds * 1000)} ms`));
    if (stage === entry.stage) step.setAttribute("aria-current", "step");
    return step;
  });
  document.getElementById("stages").replaceChildren(...steps);
}

function wording(event) {
  switch (event.type) {
    case "caller_said":
      return ["Caller", event.text];
    case "voice_said":
      return ["Agent", event.cut_off ? `${event.text} (interrupted)` : event.text];
    case "reply_timed":
      return event.caller_end_s === null ? null : ["", `answered after ${(event.at_s - event.caller_end_s).toFixed(2)} s`];
    default:
      return ["Note", event.text];
  }
}

function showEvent(event) {
  const words = wording(event);
  if (!words) return;
  const row = element("li", "", event.type);
  row.append(element("b", words[0]), element("span", words[1]));
  document.getElementById("transcript").append(row);
}

function describeCall({ status, place_in_line, answered }) {
  if (status === "queued" && place_in_line === null) return "Waiting for the caller to pick up";
  if (status === "queued") return `Waiting for a worker: number ${place_in_line} in line`;
  return answered ? "On the call" : "Ringing: preparing the caller's speech and the model";
}

async function follow(seen) {
  try {
    const response = await fetch(`${page.dataset.progress}?seen=${seen}`, {
      signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
    });
    if (response.redirected || response.status === 404) return location.reload();
    if (!response.ok) throw new Error(response.statusText);
    const progress = await response.json();
    if (!["queued", "running"].includes(progress.status)) return location.replace(progress.url);
    status.textContent = describeCall(progress);
    progress.events.forEach(showEvent);
    seen = progress.seen;
  } catch {
    status.textContent = "The Lab is not answering. Trying again…";
  }
  setTimeout(follow, POLL_MS, seen);
}

watchStages(page.dataset.call, showStages);
follow(0);
