// The Talk page. At any moment it is doing at most one of three things: recording a take, a turn, or a call.

import { describeCompaction, watchStages } from "../assistant/stages.js";
import { loadWorklets, microphoneObstacle, wake } from "./audio/devices.js";
import { Call } from "./call/call.js";
import { Composer } from "./composer.js";
import { BROKE_OFF, CUT_OFF, Conversation } from "./conversation.js";
import { byId, element, pageData, setText } from "./dom.js";
import { LinkError, Outage } from "./http.js";
import { Log } from "./log.js";
import { Profiler } from "./profiler/panel.js";
import { StatusLine } from "./status/line.js";
import { resting, stageStep, uploadStep } from "./status/steps.js";
import { ENDING_WORDING, describeUploads } from "./status/wording.js";
import { Archives } from "./turn/archives.js";
import { LONGEST_TAKE_S, Take } from "./turn/take.js";
import { NothingHeard, Turn } from "./turn/turn.js";
import { headline, waterfall } from "./waterfall.js";

const SHORTEST_TAKE_S = 0.3;
const NO_IMAGES = "This model does not accept images. Choose one that does under Model servers.";
const NO_PRIVATE_CALL =
  "A call is recorded, so it cannot be private. Hold to talk, or start a conversation that is not private.";
const NOT_PRIVATE = "This conversation is stored, so it is not private. A new conversation will be.";

const data = pageData("talk-data");
const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const log = new Log();
const conversation = new Conversation(data);
const profiler = new Profiler(data.stages);
const composer = new Composer({
  maySend,
  onSend: (text) => send({ text }),
  onAttach: attach,
  onPress: press,
  onRelease: release,
});
const archives = new Archives((error) => log.note(`A recording's full-quality copy was not kept. ${error.message}`));
const status = new StatusLine(data.line_url, currentStep);
const onBreak = (error) => status.broke(error);
let take, turn, call, audio, board;

function currentStep() {
  const copy = archives.upload && describeUploads([archives.upload]);
  setText(byId("archive-note"), copy ? [copy.label, ...copy.evidence].join(" · ") : "");
  byId("talk").dataset.doing = (call && "call") || (take && "take") || (turn && "turn") || "";
  if (take) return resting(take.seconds ? "recording" : "opening");
  if (call || turn) return (call || turn).step;
  const attaching = uploadStep(composer.photos.map((photo) => photo.upload).filter(Boolean));
  return attaching ?? (board?.stage === "compacting" && board.detail === "manual" ? stageStep(board) : null);
}

function showLevel(levelDb) {
  byId("talk").style.setProperty("--level", Math.min(1, Math.max(0, (levelDb + 60) / 45)).toFixed(2));
}

function maySend() {
  const { problem } = conversation.contact;
  if (problem) log.problem(problem);
  return !problem;
}

/** The recorder is fetched before it is needed, so that a take can be made offline and sent later. */
function prepareRecorder() {
  const context = (audio ??= new AudioContext());
  loadWorklets(context).catch(() => audio === context && (audio = undefined));
}

function attach(file) {
  if (!maySend()) return;
  if (conversation.takesImages === false) return log.problem(NO_IMAGES);
  if (composer.photos.length >= data.most_photos)
    return log.problem(`A message takes at most ${data.most_photos} photos.`);
  conversation.begin();
  composer.attach(file, conversation.fields, { onBreak, onFailure: (error) => log.problem(error.message) });
}

async function press() {
  if (take || !maySend()) return;
  turn?.stop("interrupted");
  if (!microphoneObstacle()) prepareRecorder();
  const mine = (take = new Take((audio = wake(audio))));
  status.refresh();
  try {
    await mine.start((levelDb) => (mine.seconds < LONGEST_TAKE_S ? showLevel(levelDb) : release({})));
  } catch (error) {
    if (take === mine) take = null;
    log.problem(error.message);
  }
}

function release({ discard }) {
  if (!take) return;
  const [{ seconds }, recorded] = [take, take.finish()];
  take = null;
  // A phone counts lifting the finger as the gesture that allows sound, not pressing it down.
  audio = wake(audio);
  if (discard) return;
  if (seconds < SHORTEST_TAKE_S) log.note("Keep the button held while you speak.");
  else if (!recorded) log.note("The microphone gave only silence. Is it muted?");
  else send({ text: "", take: recorded });
}

function send(words) {
  const ask = { ...words, photos: composer.takePhotos() };
  const asked = log.add(
    "you",
    ask.photos.map((photo) => photo.previewUrl),
  );
  asked.write(ask.text);
  run(ask, asked);
}

async function run(ask, asked) {
  turn?.stop("interrupted");
  archives.pause();
  conversation.begin();
  let reply;
  const mine = (turn = new Turn(conversation, ask, {
    audio: ask.take || conversation.speaksEveryReply ? (audio = wake(audio)) : null,
    trace: ask.take && !ask.recordingId ? profiler.begin(ask.take.speechStartAt) : null,
    onBreak,
    onTranscript: ({ text, recordingId }) => {
      asked.write(text);
      if (!conversation.isPrivate) archives.add(recordingId, ask.take.archive);
    },
    onText: (text) => {
      if (!reply) conversation.remember();
      (reply ??= log.add("voice")).write(text);
      status.refresh();
    },
    onRestart: () => reply.clear(),
    onCut: () => reply?.remark(CUT_OFF),
    onTimeline: (timeline) =>
      reply.remark(element("details", {}, element("summary", {}, headline(timeline)), waterfall(timeline))),
    onLinkFree: () => turn === mine && archives.resume(),
    onMute: (error) => log.problem(`The reply could not be spoken. ${error.message}`),
  }));
  status.refresh();
  try {
    await mine.run();
    if (!reply) log.note("The model's reply was empty.");
  } catch (error) {
    if (!mine.wasStopped) fail(mine, error, asked, reply);
    else if (reply) reply.remark("Stopped");
    else asked.remark("Stopped ", tryAgainButton(ask, asked));
  }
  if (turn !== mine) return;
  turn = null;
  archives.resume();
  status.refresh();
}

/** So that a recording is never lost to a bad link. Pressing it removes the message that holds it. */
function tryAgainButton(ask, asked) {
  const onclick = ({ currentTarget: button }) => {
    if (call) return;
    button.parentElement.remove();
    run(ask, asked);
  };
  return element("button", { type: "button", className: "lab-button small", onclick }, "Try again");
}

function fail(failed, error, asked, reply) {
  failed.stop(error instanceof NothingHeard ? "vad_misfire" : "error");
  turn = null;
  archives.resume();
  if (error instanceof NothingHeard) {
    asked.remove();
    return log.note("No words were heard in that recording.");
  }
  reply?.remark(BROKE_OFF);
  log.problem(error.message, tryAgainButton(failed.ask, asked));
  status.failed();
}

function reportLoss(ending) {
  log.problem(ending);
  status.lost(ending);
}

async function holdCall(accepted) {
  if (call || !maySend()) return;
  if (conversation.isPrivate) return log.problem(NO_PRIVATE_CALL);
  turn?.stop("interrupted");
  byId("mute").ariaPressed = "false";
  conversation.callBegan();
  const { settings } = conversation;
  call = new Call({ log, status, profiler, showLevel });
  status.refresh();
  // A phone that locks its screen takes the microphone away.
  const awake = navigator.wakeLock?.request("screen").catch(() => null);
  const ending = await call
    .hold({ workspace: data.workspace_id, ...settings, ...(isSame(accepted, settings) && { accept: "yes" }) })
    .catch((error) => ({ failure: error.message }));
  call = null;
  conversation.callEnded({ wasRecorded: Boolean(ending.url) });
  awake?.then((lock) => lock?.release());
  status.refresh();
  if (ending.failure) log.problem(ending.failure);
  if (ending.caveats) askToAccept(ending.caveats, settings);
  if (ending.url) log.note("The call has ended. ", element("a", { href: ending.url }, "Open its review"));
  if (ending.lost) reportLoss(ENDING_WORDING.call_lost);
}

/** Only for the `accepted` settings: if others are chosen before the button is pressed, the call asks again. */
function askToAccept(sentence, accepted) {
  const onclick = () => {
    note.remove();
    holdCall(accepted);
  };
  const button = element("button", { type: "button", className: "lab-button small", onclick }, "Accept and call");
  const note = log.note(`${sentence} `, button);
}

async function compact() {
  byId("compact").disabled = true;
  try {
    if (!(await conversation.compact())) log.note("There is too little to compact yet.");
  } catch (error) {
    if (error instanceof LinkError && !(error instanceof Outage)) reportLoss(ENDING_WORDING.compaction_lost);
    else log.problem(error.message);
  }
  byId("compact").disabled = false;
}

function hearBoard(entry) {
  board = entry;
  turn?.hearBoard(entry);
  setText(byId("compaction-note"), describeCompaction(entry));
  status.refresh();
}

byId("photo").onclick = () =>
  void (conversation.takesImages === false ? log.problem(NO_IMAGES) : byId("photo-files").click());
byId("stop").onclick = () => turn?.stop();
byId("call").onclick = () => holdCall();
byId("hang-up").onclick = () => call?.hangUp();
byId("compact").onclick = compact;
byId("mute").onclick = ({ currentTarget: button }) => {
  button.ariaPressed = String(button.ariaPressed !== "true");
  call?.mute(button.ariaPressed === "true");
};
addEventListener("beforeunload", (event) => (call || !archives.isEmpty) && event.preventDefault());

watchStages(conversation.id, hearBoard, { onAnswer: () => status.answered() });
conversation.showSettings();
if (data.conversation_id)
  conversation.showEarlierTurns(log).catch(() => log.problem("The earlier turns could not be loaded."));
if (data.conversation_id && conversation.tabIsPrivate) log.problem(NOT_PRIVATE);
if (microphoneObstacle()) log.problem(microphoneObstacle());
else prepareRecorder();
status.refresh();
