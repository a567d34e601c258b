// One typed or spoken turn, from its uploads to the last sound of its reply.

import { describeStage } from "../../assistant/stages.js";
import { newId } from "../dom.js";
import { ANSWER_WITHIN_MS, LinkError, Refusal, jsonLines, persist, request, requestJson } from "../http.js";
import { resting, stageStep, uploadStep } from "../status/steps.js";
import { clientHalf } from "./half.js";
import { Speaker } from "./speaker.js";
import { Upload } from "./upload.js";

// Someone who is listening and not looking is told of these once they have lasted this long.
const ANNOUNCE_AFTER_MS = 1500;
const CHECK_IF_QUIET_MS = 10000;
// Each may cost a reply from the model, and a proxy that cuts every long answer would otherwise never be done.
const MOST_STREAMS = 5;
const KEPT_BREAKING = "The connection kept breaking before the reply ended.";
const BRACKETED_STAGES = { tool: "tool_execution", compacting: "compaction" };

export class NothingHeard extends Error {}

export class Turn {
  #stopped = new AbortController();
  #conversation;
  #hooks;
  #trace;
  #speaker;
  #takeUpload = null;
  #entry = null;
  #at = {};
  #receivedChars = 0;
  #streams = 0;
  /** The reply so far, and how many of its clauses went to the speaker. Both outlast a broken stream. */
  #shown = "";
  #clausesSaid = 0;

  /**
   * `ask` has `text`, `photos` and, for a spoken turn, a `take`; it keeps its id and what has been uploaded, so it
   * can be tried again. With an `audio` context the reply is spoken.
   */
  constructor(conversation, ask, { audio, trace, ...hooks }) {
    [this.#conversation, this.ask, this.#trace, this.#hooks] = [conversation, ask, trace, hooks];
    this.requestId = ask.requestId ??= newId();
    const speaking = { mark: (...mark) => this.#mark(...mark), onBreak: hooks.onBreak };
    this.#speaker = audio && new Speaker(audio, conversation.settings, this.#stopped.signal, speaking);
  }

  get step() {
    if (!this.#at.send) {
      const awaitsTranscript = this.#takeUpload && !this.#takeUpload.transfer;
      return uploadStep(this.#uploads) ?? { name: awaitsTranscript ? "transcribing" : "sending" };
    }
    if (this.#at.reply_done) {
      if (!this.#speaker) return null;
      return this.#speaker.isPlaying ? resting("speaking") : { name: "speech", amount: this.#speaker.receivedBytes };
    }
    if (this.#entry?.stage === "done") return { name: "receiving", amount: this.#receivedChars };
    return this.#entry ? stageStep(this.#entry) : { name: "sending" };
  }

  get wasStopped() {
    return this.#stopped.signal.aborted;
  }

  stop(status = "stopped") {
    this.#trace?.close(status);
    this.#stopped.abort();
    this.ask.photos.forEach((photo) => photo.cancel());
  }

  /** Resolves when the reply has been shown and spoken. */
  async run() {
    const stopped = new Promise((_, reject) => this.#stopped.signal.addEventListener("abort", reject));
    const uploads = Promise.all([this.#transcribe(), ...this.ask.photos.map((photo) => photo.send())]);
    const [, ...photos] = await Promise.race([uploads, stopped]);
    await this.#answer(photos);
    await this.#speaker?.allFetched();
    this.#hooks.onLinkFree();
    await this.#speaker?.allPlayed();
    if (this.#speaker?.failure) this.#hooks.onMute(this.#speaker.failure);
    // Still open only if nothing was played.
    this.#trace?.close("error");
  }

  hearBoard(entry) {
    if (entry.request_id !== this.requestId) return;
    if (entry.prompt_progress) this.#trace?.notePrefill(entry.prompt_progress);
    // The stream and the board race, and the board's news from before the latest text is stale.
    const isBehind = entry.writing_chars < (this.#entry?.writing_chars ?? 0);
    // Only a new try can follow "done".
    if (!isBehind || entry.stage === "done" || this.#entry.stage === "done") this.#enter(entry);
  }

  get #uploads() {
    return [this.#takeUpload, ...this.ask.photos.map((photo) => photo.upload)].filter(Boolean);
  }

  async #transcribe() {
    const { take } = this.ask;
    if (!take || this.ask.recordingId) return;
    this.#mark("speech_start", undefined, take.speechStartAt);
    this.#mark("last_speech", undefined, take.speechEndAt);
    this.#mark("endpoint", undefined, take.releasedAt);
    this.#mark("stt_request", { bytes: take.compact.size });
    const upload = (this.#takeUpload = new Upload("take", take.compact));
    const heard = await upload.send(
      "/api/chat/recordings/",
      this.#conversation.fields,
      this.#stopped.signal,
      this.#hooks.onBreak,
    );
    this.#mark("stt_result", upload.timingMs);
    if (!heard.text) throw new NothingHeard();
    Object.assign(this.ask, { text: heard.text, recordingId: heard.recording_id });
    this.#mark("transcript_ready");
    this.#hooks.onTranscript(this.ask);
  }

  async #answer(photos) {
    const { text, recordingId } = this.ask;
    const said = { request_id: this.requestId, text, photos, recording_id: recordingId };
    // With `resume` the Lab sends the reply that it already has, so sending this again never answers twice.
    const json = { ...this.#conversation.fields, ...said, resume: true, clauses: true };
    this.#mark("send");
    const done = await persist((...watched) => this.#readReply(json, ...watched), this.#stopped.signal, {
      onBreak: this.#hooks.onBreak,
      quietMs: CHECK_IF_QUIET_MS,
      isLost: () => this.#isOverForTheLab(),
    });
    if (done.error) throw new Refusal(done.error);
    if (done.text !== this.#shown) this.#show(done.text);
    if (done.truncated) this.#hooks.onCut();
    if (done.cold && this.#trace) this.#trace.cold = true;
    this.#mark("reply_done");
    this.#say(done.clauses);
  }

  /** The `done` event. Every stream starts at the reply's first word. */
  async #readReply(json, signal, heard) {
    if (this.#streams === MOST_STREAMS) throw new Refusal(KEPT_BREAKING);
    const response = await request("/api/chat/", { json, signal });
    this.#streams++;
    heard();
    if (!this.#entry) this.#enter({ stage: "received", detail: "", request_id: this.requestId });
    let reply = "";
    const clauses = [];
    for await (const event of jsonLines(response, heard)) {
      if (event.type === "done") return event;
      reply += event.text;
      if (!this.#shown.startsWith(reply)) this.#show(reply);
      clauses.push(...event.clauses);
      this.#say(clauses);
    }
    throw new LinkError();
  }

  /** Tells a dead connection from a quiet model, which closing the connection would stop. */
  async #isOverForTheLab() {
    const url = `/api/chat/stage/${this.#conversation.id}?request_id=${this.requestId}`;
    const entry = await requestJson(url, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) }).catch(() => null);
    return Boolean(entry) && [null, "done"].includes(entry.stage);
  }

  /** `reply` goes on from what is shown, unless the model had to start again and chose other words. */
  #show(reply) {
    if (!reply.startsWith(this.#shown)) {
      [this.#shown, this.#receivedChars, this.#clausesSaid] = ["", 0, 0];
      this.#hooks.onRestart();
    }
    const text = reply.slice(this.#shown.length);
    this.#shown = reply;
    this.#receivedChars += [...text].length;
    if (this.#entry.stage !== "done" && this.#receivedChars > (this.#entry.writing_chars ?? 0)) {
      this.#enter({ ...this.#entry, stage: "writing", detail: "", writing_chars: this.#receivedChars });
    }
    this.#markOnce("first_model_token");
    this.#markOnce("first_text");
    this.#hooks.onText(text);
  }

  /** `clauses` start at the reply's first word. */
  #say(clauses) {
    while (this.#clausesSaid < clauses.length) {
      const clause = clauses[this.#clausesSaid++];
      this.#speaker?.say(clause);
    }
  }

  #enter(entry) {
    const [left, { stage }] = [this.#entry?.stage, entry];
    this.#entry = entry;
    if (stage === left) return;
    if (left in BRACKETED_STAGES) this.#mark(`${BRACKETED_STAGES[left]}_end`);
    if (["thinking", "writing", "tool"].includes(stage)) this.#markOnce("first_model_token");
    if (stage === "thinking") this.#markOnce("first_thinking_token");
    if (stage in BRACKETED_STAGES) {
      this.#mark(`${BRACKETED_STAGES[stage]}_start`);
      const isStale = () => this.#entry.stage !== stage || Boolean(this.#at.reply_chunk);
      setTimeout(
        () => isStale() || this.#speaker?.say(`${describeStage(entry)}.`, "status", isStale),
        ANNOUNCE_AFTER_MS,
      );
    }
  }

  #markOnce(name) {
    if (!(name in this.#at)) this.#mark(name);
  }

  #mark(name, detail, at = performance.now()) {
    const isFirst = !(name in this.#at);
    this.#at[name] ??= at;
    this.#trace?.mark(name, detail, at);
    if (isFirst && name === "reply_playback_estimate" && this.ask.take) this.#sendTimeline();
  }

  async #sendTimeline() {
    const { conversation_id, private: isPrivate } = this.#conversation.fields;
    const half = clientHalf(this.#at, this.#uploads);
    const json = { conversation_id, private: isPrivate, request_id: this.requestId, ...half };
    // Losing a timeline costs the speaker nothing, so it is not worth a message or a second try.
    const timeline = await requestJson("/api/chat/timeline/", { json }).catch(() => null);
    if (timeline) this.#hooks.onTimeline(timeline);
  }
}
