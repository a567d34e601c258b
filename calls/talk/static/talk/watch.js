// The watch page: the phone's own line, aged when the phone goes quiet.

import { byId, setText } from "./dom.js";
import { showLine } from "./status/line.js";
import { HEARTBEAT_MS } from "./status/mirror.js";
import { WATCH_WORDING } from "./status/wording.js";

const POLL_MS = 1000;
const QUIET_AFTER_MS = 2 * HEARTBEAT_MS;
const face = byId("line");
let writtenAt = null;

async function read() {
  const response = await fetch(face.dataset.url, { signal: AbortSignal.timeout(QUIET_AFTER_MS) });
  if (response.redirected) location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const { line, age_s } = await response.json();
  writtenAt = line && performance.now() - age_s * 1000;
  showLine(face, line ?? { label: WATCH_WORDING.nothing, evidence: "", tone: "idle" });
}

async function follow() {
  const isReachable = await read().then(
    () => true,
    () => false,
  );
  const ageMs = writtenAt === null ? 0 : performance.now() - writtenAt;
  const isQuiet = ageMs > QUIET_AFTER_MS;
  face.toggleAttribute("data-aged", isQuiet || !isReachable);
  const notes = [isQuiet && WATCH_WORDING.quiet(ageMs), !isReachable && WATCH_WORDING.unreachable];
  setText(byId("age"), notes.filter(Boolean).join(". "));
  setTimeout(follow, POLL_MS);
}

follow();
