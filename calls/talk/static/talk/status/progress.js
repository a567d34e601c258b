// Whether a turn is moving, and if not, why. Pure: the clock and both checks are passed in.

export const RECHECK_MS = 15000;
export const BOARD_FRESH_MS = 15000;

// How long each step may go without new evidence, and what that means if the server answers.
// No limit of a turn is under BOARD_FRESH_MS, so an answer that counts as fresh came after the last progress.
const STEPS = {
  upload: [15, "link"],
  transcribing: [30, "transcription"],
  sending: [15, "link"],
  received: [15, "stuck"],
  voice_check: [20, "working"],
  preparing: [15, "stuck"],
  memory: [20, "working"],
  model: [20, "model"],
  thinking: [15, "model_paused"],
  writing: [15, "model_paused"],
  tool: [30, "working"],
  compacting: [60, "working"],
  receiving: [15, "link"],
  speech: [20, "speech"],
  ringing: [30, "model"],
  // Its backlog is already two seconds long, and a call cannot wait.
  call_audio: [0, "link"],
};

export class Progress {
  step = null;
  /** A key of DIAGNOSIS_WORDING once a check has found something, until there is progress again. */
  finding = null;
  #clock;
  #checks;
  #amount = 0;
  /** After a failed request: what that means if the server answers. */
  #suspected = null;
  #isChecking = false;
  #checkedAt = -Infinity;
  #moves = 0;

  /** `checks` has `isOnline()` and an async `serverAnswers()`. */
  constructor(clock, checks) {
    this.#clock = clock;
    this.#checks = checks;
    this.enteredAt = this.movedAt = clock();
    this.answeredAt = null;
  }

  /** Where the turn is: null, or a step with its `name` and an `amount` that grows. Only growth is progress. */
  show(step) {
    const isNew = step?.name !== this.step?.name || step?.key !== this.step?.key;
    const amount = step?.amount ?? 0;
    if (isNew) this.enteredAt = this.#clock();
    if (isNew || amount > this.#amount) {
      this.#amount = amount;
      this.#moves++;
      this.movedAt = this.#clock();
      this.finding = null;
      this.#suspected = null;
      this.#checkedAt = -Infinity;
    }
    this.step = step;
  }

  /** The board was heard from. That shows a server, and is no progress. */
  answered() {
    this.answeredAt = this.#clock();
    if (["no_server", "no_network"].includes(this.finding)) this.#checkedAt = -Infinity;
  }

  /** A request failed or the network went: there is no limit to wait out, and earlier answers prove nothing. */
  broke(suspected = "link") {
    if (suspected !== this.#suspected) this.#checkedAt = -Infinity;
    this.#suspected = suspected;
    this.answeredAt = null;
  }

  /** Call it often. It checks when a check is due. */
  async tick() {
    const [limitS, ifServerAnswers] = STEPS[this.step?.name] ?? [];
    const now = this.#clock();
    const isOverdue = ifServerAnswers && (this.#suspected || now - this.movedAt >= limitS * 1000);
    if (!isOverdue || this.#isChecking || now - this.#checkedAt < RECHECK_MS) return;
    const moves = this.#moves;
    this.#checkedAt = now;
    this.#isChecking = true;
    const fault = await this.findFault();
    this.#isChecking = false;
    if (moves === this.#moves) this.finding = fault ?? this.#suspected ?? ifServerAnswers;
  }

  /** "no_network", "no_server", or null if the server can be reached. */
  async findFault() {
    const isOnline = this.#checks.isOnline();
    if (isOnline && this.answeredAt !== null && this.#clock() - this.answeredAt < BOARD_FRESH_MS) return null;
    // Asked even when offline, since a Lab on this very computer needs no network.
    if (!(await this.#checks.serverAnswers())) return isOnline ? "no_server" : "no_network";
    return null;
  }
}
