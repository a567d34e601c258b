// The status line: shows where the turn is, diagnoses a stall, and mirrors itself to the watch page.

import { byId, setText } from "../dom.js";
import { ANSWER_WITHIN_MS, Outage, request } from "../http.js";
import { Mirror } from "./mirror.js";
import { Progress } from "./progress.js";
import { ENDING_WORDING, describeFinding, describeProgress } from "./wording.js";

const TICK_MS = 250;
const LOOK_FOR_SERVER_EVERY_MS = 2000;
const MIRROR_WHILE_IDLE_MS = 60000;
const clock = () => performance.now();

function serverAnswers() {
  const asking = fetch("/healthz/live", { cache: "no-store", signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
  return asking.then(
    (response) => response.ok,
    () => false,
  );
}

export function showLine(target, { label, evidence, tone }) {
  target.dataset.tone = tone;
  setText(target.querySelector(".line-label"), label);
  setText(target.querySelector(".line-evidence"), evidence);
}

export class StatusLine {
  #progress = new Progress(clock, { isOnline: () => navigator.onLine, serverAnswers });
  #mirror;
  #currentStep;
  #lastTrouble = null;
  #wasUsed = false;

  /** `currentStep()` says what is being waited for, or null. */
  constructor(mirrorUrl, currentStep) {
    this.#currentStep = currentStep;
    this.#mirror = new Mirror(clock, (json) =>
      request(mirrorUrl, { json, signal: AbortSignal.timeout(ANSWER_WITHIN_MS) }),
    );
    setInterval(() => this.refresh(), TICK_MS);
  }

  refresh() {
    const step = this.#currentStep();
    if (step) [this.#lastTrouble, this.#wasUsed] = [null, true];
    this.#progress.show(step);
    this.#progress.tick();
    const line = this.#lastTrouble ?? describeProgress(this.#progress, clock());
    showLine(byId("line"), line);
    // A tab left open elsewhere must not overwrite the line of the phone that is in use.
    if (this.#wasUsed) this.#mirror.offer(line);
    if (!step && this.#progress.movedAt < clock() - MIRROR_WHILE_IDLE_MS) this.#wasUsed = false;
  }

  answered() {
    this.#progress.answered();
  }

  broke(error) {
    this.refresh();
    this.#progress.broke(error instanceof Outage ? "outage" : "link");
  }

  /** Stays until the next step. Its reason is left out, because this line travels to the watch. */
  failed() {
    this.#lastTrouble = { label: ENDING_WORDING.failed, evidence: "", tone: "trouble" };
  }

  /** Says why a connection broke, for as long as that stays true. */
  lost(ending) {
    this.#progress.broke();
    this.#lastTrouble = { label: ending, evidence: "", tone: "trouble" };
    this.#followFault(this.#lastTrouble, ending);
  }

  async #followFault(trouble, ending) {
    while (this.#lastTrouble === trouble) {
      const fault = await this.#progress.findFault();
      if (!fault) break;
      Object.assign(trouble, { label: describeFinding(fault), evidence: ending });
      await new Promise((resolve) => setTimeout(resolve, LOOK_FOR_SERVER_EVERY_MS));
    }
    if (this.#lastTrouble === trouble) this.#lastTrouble = null;
  }
}
