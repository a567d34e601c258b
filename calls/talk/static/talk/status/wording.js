// Every word of the status line. The watch page shows this line as the phone wrote it, and has none of its own.

import { describeStage } from "../../assistant/stages.js";

const SHOW_TIMES_AFTER_MS = 3000;

const STEP_WORDING = {
  opening: "Opening the microphone",
  recording: "Listening. Let go to send",
  transcribing: "Transcribing",
  sending: "Sending your message",
  receiving: "Receiving the reply",
  speech: "Making speech",
  speaking: "Speaking",
  ringing: "Ringing: preparing the model",
  listening: "On the call: listening",
  muted: "On the call: you are muted",
  call_audio: "Sending your voice",
};

const UPLOAD_WORDING = { take: "your voice", photo: "a photo", archive: "the full-quality copy" };

const DIAGNOSIS_WORDING = {
  no_network: "No network: this device is offline",
  no_server: "The server does not answer",
  link: "The server answers, but the link is not carrying bytes",
  outage: "The server answers, but its database, broker or disk does not",
  model: "The server answers, but the model has not started",
  model_paused: "The server answers, but the model has stopped mid-reply",
  transcription: "The server has your voice, but has not transcribed it",
  speech: "The server answers, but no speech has come",
  stuck: "The server answers, but has not moved this turn on",
  working: "The server answers, and is still at it",
};

export const ENDING_WORDING = {
  ready: "Ready",
  failed: "The turn failed",
  compaction_lost: "The connection broke while compacting.",
  call_lost: "The connection broke, which ended the call.",
};

export const formatBytes = (bytes) =>
  bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

export function formatAge(ms) {
  const seconds = Math.floor(ms / 1000);
  return seconds < 120 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`;
}

function nameLegs(legs) {
  const photos = legs.filter((leg) => leg.kind === "photo").length;
  const names = legs.map((leg) => (leg.kind === "photo" && photos > 1 ? `${photos} photos` : UPLOAD_WORDING[leg.kind]));
  return [...new Set(names)].join(" and ");
}

/** `legs` are uploads under way, each with its `kind`, `sentBytes`, `totalBytes` and `bytesPerS`. */
export function describeUploads(legs) {
  const sum = (field, some = legs) => some.reduce((total, leg) => total + (leg[field] ?? 0), 0);
  const evidence = [`${formatBytes(sum("sentBytes"))} of ${formatBytes(sum("totalBytes"))}`];
  if (legs.some((leg) => leg.bytesPerS !== null)) evidence.push(`${(sum("bytesPerS") / 1e3).toFixed(1)} kB/s`);
  const kinds = [...new Set(legs.map((leg) => leg.kind))].map((kind) => legs.filter((leg) => leg.kind === kind));
  if (kinds.length > 1) {
    const left = (some) => sum("totalBytes", some) - sum("sentBytes", some);
    const [longest] = kinds.sort((a, b) => left(b) - left(a));
    evidence.push(`more left of ${nameLegs(longest).replace("a photo", "the photo")}`);
  }
  return { label: `Sending ${nameLegs(legs)}`, evidence };
}

function describeStep(step) {
  if (step.legs) return describeUploads(step.legs);
  const label = STEP_WORDING[step.name];
  if (label) return { label, evidence: [] };
  const [stage, ...evidence] = describeStage(step.entry).split(": ");
  // A tool's name belongs to its label, which is the part that a screen reader is told of.
  return step.name === "tool" ? { label: describeStage(step.entry), evidence: [] } : { label: stage, evidence };
}

export const describeFinding = (finding) => DIAGNOSIS_WORDING[finding];

/** The line for a `Progress`: a `label`, its `evidence`, and a `tone` of idle, busy or trouble. */
export function describeProgress(progress, now) {
  const { step, finding } = progress;
  if (!step) return { label: ENDING_WORDING.ready, evidence: "", tone: "idle" };
  const { label, evidence } = describeStep(step);
  if (finding && finding !== "working") {
    const stalled = [label, ...evidence, `no progress for ${formatAge(now - progress.movedAt)}`];
    return { label: describeFinding(finding), evidence: stalled.join(" · "), tone: "trouble" };
  }
  if (!step.restful && now - progress.enteredAt >= SHOW_TIMES_AFTER_MS) {
    const lacksEvidence = !evidence.length;
    evidence.push(formatAge(now - progress.enteredAt));
    if (finding) evidence.push(describeFinding(finding));
    else if (lacksEvidence && progress.answeredAt !== null) {
      evidence.push(`the server last answered ${formatAge(now - progress.answeredAt)} ago`);
    }
  }
  return { label, evidence: evidence.join(" · "), tone: "busy" };
}

export const WATCH_WORDING = {
  nothing: "Open Talk on your phone",
  quiet: (ms) => `The phone last spoke ${formatAge(ms)} ago`,
  unreachable: "This watch cannot reach the server",
};
