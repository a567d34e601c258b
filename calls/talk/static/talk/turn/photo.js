// A photo, which starts uploading when it is attached. It is named by its hash, so one the Lab holds is not sent again.

import { toHex } from "../dom.js";
import { ANSWER_WITHIN_MS, Refusal, requestJson, toForm } from "../http.js";
import { Upload } from "./upload.js";

const URL_OF_PHOTOS = "/api/chat/photos/";
const SENT_AS_THEY_ARE = ["image/jpeg", "image/png", "image/webp", "image/gif"];
const LARGEST_UNTOUCHED_BYTES = 500_000;
// Models scale a photo down to about this anyway.
const LONGEST_SIDE_PX = 1600;

async function shrunk(file) {
  if (file.size <= LARGEST_UNTOUCHED_BYTES && SENT_AS_THEY_ARE.includes(file.type)) return file;
  const image = await createImageBitmap(file).catch(() => {
    throw new Refusal(`${file.name} is not a photo that this browser can read.`);
  });
  const scale = Math.min(1, LONGEST_SIDE_PX / Math.max(image.width, image.height));
  const [width, height] = [image.width, image.height].map((side) => Math.ceil(side * scale));
  const pen = new OffscreenCanvas(width, height).getContext("2d");
  // JPEG would turn what is transparent black.
  pen.fillStyle = "white";
  pen.fillRect(0, 0, width, height);
  pen.drawImage(image, 0, 0, width, height);
  return pen.canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
}

async function knownHash(file, fields) {
  // An insecure origin cannot hash. The server still stores the photo only once.
  if (!crypto.subtle) return null;
  const digest = await crypto.subtle.digest("SHA-256", await file.arrayBuffer());
  const body = toForm({ ...fields, sha256: toHex(new Uint8Array(digest)) });
  const asking = { method: "POST", body, signal: AbortSignal.timeout(ANSWER_WITHIN_MS) };
  return (await requestJson(URL_OF_PHOTOS, asking).catch(() => null))?.photo;
}

export class Photo {
  /** Null if the Lab already held it. */
  upload = null;
  #original;
  #fields;
  #onBreak;
  #sending = null;
  #cancelled = null;

  constructor(file, fields, onBreak) {
    [this.#original, this.#fields, this.#onBreak] = [file, fields, onBreak];
    this.previewUrl = URL.createObjectURL(file);
  }

  /** Its SHA-256, once the Lab has it. It is sent once, unless that is cancelled. */
  send() {
    return (this.#sending ??= this.#send());
  }

  cancel() {
    this.#cancelled?.abort();
    this.#sending = null;
  }

  async #send() {
    const { signal } = (this.#cancelled = new AbortController());
    const file = await shrunk(this.#original);
    const upload = (this.upload = new Upload("photo", file));
    const known = await knownHash(file, this.#fields);
    if (!known) return (await upload.send(URL_OF_PHOTOS, this.#fields, signal, this.#onBreak)).photo;
    this.upload = null;
    return known;
  }
}
