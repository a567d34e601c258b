// What `Progress` is told, for each thing that a turn may be waiting on.

/** A step of the user's or the speaker's, which has no limit and no running time. */
export const resting = (name) => ({ name, restful: true });

export function stageStep(entry) {
  const counts = {
    model: entry.prompt_progress?.processed,
    thinking: entry.thinking_chars,
    writing: entry.writing_chars,
  };
  return { name: entry.stage, key: `${entry.request_id} ${entry.detail}`, amount: counts[entry.stage], entry };
}

/** `uploads` are all that the turn waits for, finished ones included, so that the amount never falls. */
export function uploadStep(uploads) {
  const legs = uploads.filter((upload) => !upload.isDelivered);
  return legs.length ? { name: "upload", amount: uploads.reduce((sum, upload) => sum + upload.moves, 0), legs } : null;
}
