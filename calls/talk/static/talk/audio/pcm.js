// Audio as it travels: 16-bit little-endian samples, bare or in a WAV file.

export const RATE_HZ = 16000;
export const FRAME_SAMPLES = 320;

export function toPcm16(audio) {
  const pcm = new Int16Array(audio.length);
  for (let index = 0; index < audio.length; index++) {
    pcm[index] = Math.max(-32768, Math.min(32767, Math.round(audio[index] * 32768)));
  }
  return pcm;
}

export function fromPcm16(buffer) {
  return Float32Array.from(new Int16Array(buffer), (sample) => sample / 32768);
}

/** A mono WAV file of these Int16Arrays, end to end. */
export function toWav(parts, rateHz) {
  const bytes = parts.reduce((sum, part) => sum + part.byteLength, 0);
  const [u16, u32] = [(...values) => Uint16Array.from(values), (...values) => Uint32Array.from(values)];
  const format = ["fmt ", u32(16), u16(1, 1), u32(rateHz, rateHz * 2), u16(2, 16)];
  return new Blob(["RIFF", u32(36 + bytes), "WAVE", ...format, "data", u32(bytes), ...parts], { type: "audio/wav" });
}

export function levelDb(audio) {
  return 10 * Math.log10(audio.reduce((sum, sample) => sum + sample * sample, 0) / (audio.length || 1) + 1e-10);
}
