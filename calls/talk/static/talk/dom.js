/** An element with these properties. Strings among `children` become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const byId = (id) => document.getElementById(id);

/** Leaves unchanged text alone, which a screen reader would otherwise read out again. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export function pageData(id) {
  return JSON.parse(byId(id).textContent);
}

/** `crypto.randomUUID` is missing on an insecure origin, where typing must still work. */
export function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return toHex(bytes).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export function toHex(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
