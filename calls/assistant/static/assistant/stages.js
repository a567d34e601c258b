// The stage board's client, and the one wording of its stages.

const RETRY_MS = [250, 500, 1000, 2000, 5000];
// The server repeats the board every 10 s, so a socket quiet for longer than this is dead.
const SILENCE_MS = 25000;

export const STAGE_WORDING = {
  received: "Received",
  voice_check: "Checking who is speaking",
  preparing: "Preparing",
  memory: "Searching memory",
  model: "Waiting for the model",
  thinking: "Thinking",
  writing: "Writing",
  tool: "Using a tool",
  compacting: "Compacting",
  done: "Done",
};

export const TOOL_WORDING = {
  search_knowledge: "Searching the knowledge base",
  remember_fact: "Remembering a fact",
  hang_up: "Hanging up",
};

export const COMPACTION_WORDING = {
  before_reply: "before the reply",
  background: "in the background",
  manual: "on request",
  claude: "in Claude",
  codex: "in Codex",
};

const OUTCOME_WORDING = { cancelled: "Stopped", failed: "Failed" };

// An outside agent chooses `detail`, and may well call a tool "constructor".
const lookUp = (wording, key) => (Object.hasOwn(wording, key) ? wording[key] : undefined);

/** One line for an entry, with its evidence; "" if it has no stage. Set it as text, never as HTML. */
export function describeStage(entry) {
  const label = STAGE_WORDING[entry?.stage] ?? "";
  switch (entry?.stage) {
    case "model": {
      const { processed, total } = entry.prompt_progress ?? {};
      return processed < total ? `${label}: it has read ${Math.floor((100 * processed) / total)}% of the prompt` : label;
    }
    case "thinking":
    case "writing": {
      const count = entry[`${entry.stage}_chars`];
      return count ? `${label}: ${count.toLocaleString()} character${count === 1 ? "" : "s"}` : label;
    }
    case "tool":
      return lookUp(TOOL_WORDING, entry.detail) ?? (entry.detail ? `${label}: ${entry.detail}` : label);
    case "compacting":
      return `${label} ${lookUp(COMPACTION_WORDING, entry.detail) ?? ""}`.trim();
    case "done":
      return lookUp(OUTCOME_WORDING, entry.detail) ?? label;
    default:
      return label;
  }
}

/** The composer's note: a compaction under way, or the last one and who made it; "" if there was none. */
export function describeCompaction(entry) {
  if (entry?.compacting) return describeStage({ stage: "compacting", detail: entry.compacting });
  if (!entry?.compacted) return "";
  const { at, kind, by } = entry.compacted;
  const when = new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return `Compacted ${COMPACTION_WORDING[kind]} by ${by}, ${when}`;
}

/**
 * Calls `onEntry` with the board now and at each change, reconnecting and resuming by itself.
 * `onAnswer` is called whenever the server is heard from, heartbeats included. Returns a function that stops it.
 */
export function watchStages(conversationId, onEntry, { onAnswer } = {}) {
  let socket, timer, lastText, seq;
  let failures = 0;

  function drop() {
    clearTimeout(timer);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }

  function reconnect() {
    drop();
    timer = setTimeout(connect, RETRY_MS[Math.min(failures++, RETRY_MS.length - 1)]);
  }

  function expectMore() {
    clearTimeout(timer);
    timer = setTimeout(reconnect, SILENCE_MS);
  }

  function heard() {
    failures = 0;
    expectMore();
    onAnswer?.();
  }

  function connect() {
    const url = new URL(`/ws/stages/${conversationId}/`, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    if (seq !== undefined) url.searchParams.set("seq", seq);
    socket = new WebSocket(url);
    socket.onopen = heard;
    socket.onclose = reconnect;
    socket.onmessage = ({ data }) => {
      heard();
      if (data === lastText) return;
      lastText = data;
      const entry = JSON.parse(data);
      seq = entry.seq;
      onEntry(entry);
    };
    expectMore();
  }

  connect();
  return drop;
}
