// The controls that start a turn: the text box, the photo picker and the hold-to-talk button.

import { byId, element } from "./dom.js";
import { Photo } from "./turn/photo.js";

export class Composer {
  photos = [];

  /** Words stay in the box unless `maySend()`. */
  constructor({ maySend, onSend, onAttach, onPress, onRelease }) {
    const [form, text, picker] = ["composer", "text", "photo-files"].map(byId);
    form.onsubmit = (event) => {
      event.preventDefault();
      if ((!text.value.trim() && !this.photos.length) || !maySend()) return;
      onSend(text.value.trim());
      text.value = "";
    };
    text.onkeydown = (event) => {
      // On a touch keyboard Enter is the only way to start a new line.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches)
        return;
      event.preventDefault();
      form.requestSubmit();
    };
    picker.onchange = () => {
      [...picker.files].forEach(onAttach);
      picker.value = "";
    };
    text.onpaste = ({ clipboardData }) => [...clipboardData.files].forEach(onAttach);
    this.#whileHeld(byId("hold"), onPress, onRelease);
  }

  attach(file, fields, { onBreak, onFailure }) {
    const photo = new Photo(file, fields, onBreak);
    const remove = element("button", { type: "button", ariaLabel: "Remove this photo" }, "×");
    const item = element("li", {}, element("img", { src: photo.previewUrl, alt: file.name }), remove);
    remove.onclick = () => {
      photo.cancel();
      item.remove();
      this.photos = this.photos.filter((other) => other !== photo);
    };
    photo.send().catch((error) => {
      // Once it has been sent, its turn reports the failure.
      if (!this.photos.includes(photo)) return;
      remove.click();
      onFailure(error);
    });
    this.photos.push(photo);
    byId("attached").append(item);
  }

  takePhotos() {
    byId("attached").replaceChildren();
    return this.photos.splice(0);
  }

  #whileHeld(button, onPress, onRelease) {
    const isHoldKey = ({ key }) => key === " " || key === "Enter";
    button.onpointerdown = (event) => {
      if (event.button) return;
      button.setPointerCapture(event.pointerId);
      onPress();
    };
    button.onkeydown = (event) => {
      if (isHoldKey(event) && !event.repeat) onPress();
      if (event.key === "Escape") onRelease({ discard: true });
    };
    button.onkeyup = (event) => void (isHoldKey(event) && onRelease({}));
    button.onpointerup = button.onpointercancel = button.onblur = () => onRelease({});
    // A long press would open a menu on a phone.
    button.oncontextmenu = (event) => event.preventDefault();
  }
}
