// The microphone and the speaker, and plain words for why one cannot be used.

export class MicrophoneError extends Error {}

const REFUSALS = {
  NotAllowedError:
    "The microphone is blocked for this site. Allow it in the browser's site settings, beside the address, " +
    "and try again. Typing still works.",
  NotFoundError: "No microphone was found. Connect one and try again. Typing still works.",
  NotReadableError: "The microphone could not be opened. Another program may be using it. Typing still works.",
};

const NOT_LOADED = "The recorder could not be fetched from the Lab. Try again once the connection is back.";

/** Why this page cannot ask for a microphone at all, or "" if it can. */
export function microphoneObstacle() {
  if (!isSecureContext) {
    return (
      `Browsers give a microphone only to pages on HTTPS or localhost, and this one is on ${location.origin}. ` +
      "Open the Lab over HTTPS to speak. Typing still works."
    );
  }
  return navigator.mediaDevices && window.AudioWorkletNode ? "" : "This browser cannot record. Typing still works.";
}

export async function openMicrophone() {
  const obstacle = microphoneObstacle();
  if (obstacle) throw new MicrophoneError(obstacle);
  // The browser's noise suppression is off so that the Lab's own setting is what a call tests.
  const audio = { channelCount: 1, echoCancellation: true, noiseSuppression: false, autoGainControl: true };
  try {
    return await navigator.mediaDevices.getUserMedia({ audio });
  } catch (error) {
    throw new MicrophoneError(REFUSALS[error.name] ?? `The microphone could not be opened: ${error.message}`);
  }
}

export function closeMicrophone(stream) {
  stream.getTracks().forEach((track) => track.stop());
}

export function inputLatencyS(stream) {
  return stream.getAudioTracks()[0]?.getSettings().latency ?? 0;
}

/** From the audio graph to the speaker, by the browser's estimate. It changes with the device, so read it afresh. */
export function outputLatencyS(context) {
  return (context.baseLatency ?? 0) + (context.outputLatency ?? 0);
}

/** Call it while handling a press: a phone lets a page make sound only then. */
export function wake(context = new AudioContext({ latencyHint: "interactive" })) {
  if (context.state !== "running") context.resume().catch(() => {});
  return context;
}

/** A context remembers a failure, so only a new one can try again. */
export async function loadWorklets(context) {
  try {
    await context.audioWorklet.addModule(new URL("worklets.js", import.meta.url));
  } catch {
    throw new MicrophoneError(microphoneObstacle() || NOT_LOADED);
  }
}

export function listen(context, stream, processor) {
  const node = new AudioWorkletNode(context, processor, {
    channelCount: 1,
    channelCountMode: "explicit",
    outputChannelCount: [1],
  });
  context.createMediaStreamSource(stream).connect(node).connect(context.destination);
  return node;
}
