/**
 * The page's half of a voice turn's timeline. `at` gives moments on the page's clock by the name of their mark.
 * An upload counts only from the end of speech, since whatever it did before that kept nobody waiting.
 */
export function clientHalf(at, uploads) {
  const seconds = (from, to) =>
    from === undefined || to === undefined ? null : Math.max(0, Math.round(to - from) / 1000);
  let coveredUntil = at.last_speech ?? at.send;
  const transfers = [];
  // Uploads that ran side by side share their seconds, or they would add up to more than the wait.
  for (const { transfer, startedAt, endedAt } of uploads.toSorted((a, b) => a.endedAt - b.endedAt)) {
    if (endedAt <= coveredUntil) continue;
    const waitedS = seconds(Math.max(startedAt, coveredUntil), endedAt);
    transfers.push({ ...transfer, seconds: waitedS, server_s: Math.min(transfer.server_s, waitedS) });
    coveredUntil = endedAt;
  }
  return {
    before: { speech_end_s: seconds(at.last_speech, at.send), transcription_s: seconds(at.transcript_ready, at.send) },
    uploads: transfers,
    after: {
      first_text_s: seconds(at.send, at.first_text),
      done_s: seconds(at.send, at.reply_done),
      first_unit_s: seconds(at.send, at.reply_chunk),
      first_audio_s: seconds(at.send, at.reply_playback_estimate),
    },
  };
}
