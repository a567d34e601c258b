// Requests to the Lab. A failure is either the Lab's refusal, with its reason, or a LinkError.

const RETRY_MS = [1000, 2000, 4000, 8000];
export const ANSWER_WITHIN_MS = 8000;
const GATEWAY_STATUSES = [502, 503, 504];
const UNAVAILABLE = 503;

export class LinkError extends Error {}

/** The Lab answers, but lacks its database, broker or disk. Like a broken link, that is worth waiting out. */
export class Outage extends LinkError {}

class Silence extends LinkError {}

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** They name the page's own workspace, whichever one another tab has switched to. */
export function sessionHeaders() {
  // The cookie first, since signing in again in another tab changes it.
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
  return {
    "X-CSRFToken": token ?? document.querySelector("[name=csrfmiddlewaretoken]").value,
    "X-Workspace": document.querySelector("[data-workspace]")?.dataset.workspace ?? "",
  };
}

export function failureOf(status, body) {
  if (status === 401)
    return new Refusal("You have been signed out. Sign in again in another tab, then try again.", status);
  try {
    const reason = Object.values(JSON.parse(body)).flat().join(" ");
    return status === UNAVAILABLE ? new Outage(reason) : new Refusal(reason, status);
  } catch {
    // Not the Lab's JSON, so a gateway status comes from a proxy that could not reach it.
    return GATEWAY_STATUSES.includes(status)
      ? new LinkError()
      : new Refusal(`The Lab answered HTTP ${status}.`, status);
  }
}

/** Awaits something that reads from the network, whose every failure but an abort means a broken link. */
export async function overLink(reading) {
  try {
    return await reading;
  } catch (error) {
    throw error.name === "AbortError" ? error : new LinkError(error.message);
  }
}

export async function request(url, { json, ...options } = {}) {
  const sending = json ? { method: "POST", body: JSON.stringify(json) } : {};
  const headers = { ...sessionHeaders(), ...(json && { "Content-Type": "application/json" }) };
  const response = await overLink(fetch(url, { ...sending, headers, ...options }));
  if (!response.ok) throw failureOf(response.status, await overLink(response.text()));
  return response;
}

export async function requestJson(url, options) {
  return overLink((await request(url, options)).json());
}

export function toForm(fields) {
  const form = new FormData();
  for (const field of Object.entries(fields)) form.set(...field);
  return form;
}

/** The objects of a stream that holds one a line. `onBytes` is called whenever some arrive. */
export async function* jsonLines(response, onBytes) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (;;) {
    const { value, done } = await overLink(reader.read());
    if (done) return;
    onBytes?.();
    const lines = (pending + value).split("\n");
    pending = lines.pop();
    yield* lines.filter(Boolean).map((line) => JSON.parse(line));
  }
}

/** Milliseconds by name, from a Server-Timing header. A quoted description may hold commas and semicolons. */
export function serverTiming(header) {
  const keepIfNumber = (_, quoted) => (/^[\d.]+$/.test(quoted) ? quoted : "");
  const metrics = (header ?? "").replace(/"((?:[^"\\]|\\.)*)"/g, keepIfNumber).split(",");
  const timed = metrics.map((metric) => metric.match(/^\s*([^;\s]+).*?;\s*dur\s*=\s*([\d.]+)/i)).filter(Boolean);
  return Object.fromEntries(timed.map(([, name, ms]) => [name, Number(ms)]));
}

export function pause(ms, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const stop = () => reject(signal.reason);
    signal.addEventListener("abort", stop, { once: true });
    setTimeout(() => resolve(signal.removeEventListener("abort", stop)), ms);
  });
}

/**
 * Runs `attempt(signal, heard)`, and fails it with a Silence if it goes `quietMs` without calling `heard`: a connection
 * can die without closing. With `isLost`, that is asked first, and again after each further `quietMs`.
 */
async function unlessSilent(attempt, signal, { quietMs, isLost = () => true }) {
  const mine = new AbortController();
  const stop = () => mine.abort();
  let timer;
  const heard = () => {
    clearTimeout(timer);
    const waited = (timer = setTimeout(async () => {
      const lost = await isLost();
      if (timer === waited) (lost ? stop : heard)();
    }, quietMs));
  };
  signal.throwIfAborted();
  signal.addEventListener("abort", stop);
  heard();
  try {
    return await attempt(mine.signal, heard);
  } catch (error) {
    throw mine.signal.aborted && !signal.aborted ? new Silence() : error;
  } finally {
    timer = clearTimeout(timer);
    signal.removeEventListener("abort", stop);
  }
}

/** Repeats `attempt` for as long as the link fails it or goes silent, calling `onBreak(error)` each time. */
export async function persist(attempt, signal, { onBreak, quietMs, isLost }) {
  for (let failures = 0; ; failures++) {
    try {
      return await unlessSilent(attempt, signal, { quietMs, isLost });
    } catch (error) {
      if (!(error instanceof LinkError)) throw error;
      // It may have been a slow server, which must get to finish in the end.
      if (error instanceof Silence) quietMs *= 2;
      onBreak?.(error);
      await pause(RETRY_MS[Math.min(failures, RETRY_MS.length - 1)], signal);
    }
  }
}
