// A voice turn's timeline as a waterfall, with the link and the server apart.

import { STAGE_WORDING } from "../assistant/stages.js";
import { element } from "./dom.js";
import { formatBytes } from "./status/wording.js";

const SIDES = { device: "This device", link: "Link", server: "Server", both: "Link and server, not told apart" };
const UPLOADS = { take: "Recording", photo: "Photo", archive: "Archive copy" };
const SHORTEST_S = 0.0005;

export const formatSeconds = (seconds) =>
  seconds < 0.9995 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;

/** Consecutive parts of the wait, each `{label, side, seconds}`. They add up to the whole. */
export function waitParts({ client, server, figures }) {
  const waitedFor = client.uploads.filter((upload) => upload.when === "before");
  const uploadingS = figures.transfer_s + figures.upload_server_s;
  const parts = [["Before sending", "device", (client.before.speech_end_s ?? 0) - uploadingS]];
  for (const { kind, bytes, seconds, server_s } of waitedFor) {
    const serverS = Math.min(server_s, seconds);
    parts.push([`${UPLOADS[kind]}, ${formatBytes(bytes)}`, "link", seconds - serverS]);
    parts.push([kind === "take" ? "Transcription" : "Storing it", "server", serverS]);
  }
  const { first_text_s, first_unit_s, first_audio_s } = client.after;
  if (figures.link_to_text_s === null) {
    parts.push(["Until the first text", "both", first_text_s ?? 0]);
  } else {
    parts.push(["Request and first text", "link", figures.link_to_text_s]);
    const stages = Object.keys(server.stages_s).filter((stage) => server.entered[stage] < figures.server_to_text_s);
    stages.sort((a, b) => server.entered[a] - server.entered[b]);
    parts.push(...stages.map((stage) => [STAGE_WORDING[stage], "server", server.stages_s[stage]]));
  }
  const unitS = first_unit_s ?? first_text_s ?? 0;
  parts.push(["Writing the first piece", "server", unitS - (first_text_s ?? unitS)]);
  parts.push(["Making and fetching its speech", "both", (first_audio_s ?? 0) - unitS]);
  return parts
    .filter(([, , seconds]) => seconds >= SHORTEST_S)
    .map(([label, side, seconds]) => ({ label, side, seconds }));
}

/** Rows of `{label, seconds, side, note}`. Each part has a column as wide as it is long, and its row fills that one. */
export function bars(parts) {
  const rows = parts.map(({ label, side, seconds, note }, index) => {
    const bar = element("i", { className: side ?? "", title: SIDES[side] ?? "" });
    bar.style.gridColumn = index + 1;
    const figure = element("b", {}, formatSeconds(seconds), note && element("small", {}, note));
    return element("li", {}, element("span", {}, label), element("div", {}, bar), figure);
  });
  const list = element("ol", { className: "waterfall" }, ...rows);
  list.style.setProperty("--parts", parts.map(({ seconds }) => `minmax(2px, ${1000 * seconds}fr)`).join(" "));
  return list;
}

export function headline({ figures }) {
  return figures.total_s === null
    ? "The whole wait was not measured"
    : `First sound after ${formatSeconds(figures.total_s)}`;
}

export function waterfall(timeline) {
  const parts = waitParts(timeline);
  const legend = Object.entries(SIDES).map(([side, name]) => {
    const seconds = parts.filter((part) => part.side === side).reduce((sum, part) => sum + part.seconds, 0);
    return seconds && element("li", {}, element("i", { className: side }), `${name} ${formatSeconds(seconds)}`);
  });
  const { transfer_s, text_to_audio_s } = timeline.figures;
  const afterwards = timeline.client.uploads.filter((upload) => upload.when === "after");
  const notes = [
    `Uploads spent ${formatSeconds(transfer_s)} in transfer.`,
    text_to_audio_s !== null && `From text to audio took ${formatSeconds(text_to_audio_s)}.`,
    ...afterwards.map(
      ({ kind, seconds }) => `${UPLOADS[kind]}: ${formatSeconds(seconds)} afterwards, no part of the wait.`,
    ),
  ];
  const note = element("p", { className: "lab-muted lab-small" }, notes.filter(Boolean).join(" "));
  return element(
    "div",
    { className: "timeline" },
    element("ul", { className: "legend" }, ...legend),
    bars(parts),
    note,
  );
}
