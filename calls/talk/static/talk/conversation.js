// The conversation that the page is in: its settings, its earlier turns, what its model can do, and its compaction.

import { ContactPicker } from "./contact.js";
import { byId, element, newId, setText } from "./dom.js";
import { request, requestJson } from "./http.js";

export const CUT_OFF = "Cut off at the length limit";
export const BROKE_OFF = "The reply broke off here";
const STAYS_PRIVATE = "talk-private";
const ABILITIES = { tools: "Tools", images: "Images", thinking: "Thinking" };
const SUPPORT = new Map([
  [true, "supported"],
  [false, "unsupported"],
  [null, "not known"],
]);

export class Conversation {
  /** Null until the model's server has said. */
  takesImages = null;
  #form = byId("settings");

  constructor({ conversation_id: storedId, contacts, contacts_url: contactsUrl }) {
    this.contact = new ContactPicker(this.#form.elements.contact, contactsUrl, contacts);
    this.id = storedId ?? newId();
    this.hasBegun = Boolean(storedId);
    if (storedId) this.begin();
    else this.#form.elements.private.checked = this.tabIsPrivate;
    this.#form.elements.private.onchange = () => sessionStorage.setItem(STAYS_PRIVATE, this.isPrivate || "");
    this.#form.onchange = () => this.showSettings();
    this.#form.onsubmit = (event) => event.preventDefault();
    addEventListener("pagehide", () => this.#forgetIfPrivate());
    // Back must not bring the words of a private conversation onto the screen again.
    addEventListener("pageshow", ({ persisted }) => persisted && this.isPrivate && location.reload());
  }

  get isPrivate() {
    return this.#form.elements.private.checked;
  }

  /** Private was left ticked here, so it holds for each new conversation until it is unticked. */
  get tabIsPrivate() {
    return Boolean(sessionStorage.getItem(STAYS_PRIVATE));
  }

  get speaksEveryReply() {
    return this.#form.elements.aloud.checked;
  }

  /** Those that are set, of `draft` and `contact_id`. A number would end up in the address of a call's socket. */
  get settings() {
    const chosen = { draft: this.#form.elements.draft.value, contact_id: this.contact.chosen?.id };
    return Object.fromEntries(Object.entries(chosen).filter(([, value]) => value));
  }

  get fields() {
    return { ...this.settings, conversation_id: this.id, private: this.isPrivate };
  }

  /** Something is about to be sent, so it can no longer become private or stop being so. */
  begin() {
    this.contact.settle();
    this.hasBegun = this.#form.elements.private.disabled = true;
  }

  /** A call keeps what it began with, so the page must not come to show anything else. */
  callBegan() {
    for (const name of ["draft", "contact", "private"]) this.#form.elements[name].disabled = true;
  }

  /** Nor may the words of a call that was recorded come to stand under the Private badge. */
  callEnded({ wasRecorded }) {
    const { draft, contact, private: privacy } = this.#form.elements;
    draft.disabled = contact.disabled = false;
    privacy.disabled = this.hasBegun ||= wasRecorded;
  }

  /** The Lab has it now, with its contact, so reloading the page can come back to it. */
  remember() {
    this.#form.elements.contact.readOnly = true;
    byId("compact").hidden = false;
    if (this.isPrivate) return;
    const { draft } = this.settings;
    history.replaceState(null, "", `?${new URLSearchParams({ conversation: this.id, ...(draft && { draft }) })}`);
    Object.assign(byId("timelines-link"), { href: `/lab/talk/timelines/${this.id}/`, hidden: false });
  }

  async showEarlierTurns(log) {
    const { turns } = await requestJson(`/api/chat/conversations/${this.id}/`);
    // A request that was sent again is shown once, by its last try.
    const lastTries = new Map(turns.map((turn) => [turn.request_id, turn]));
    for (const { text, reply, photos, outcome, failure, provider } of lastTries.values()) {
      log
        .add(
          "you",
          photos.map((hash) => `/lab/photos/${hash}/`),
        )
        .write(text);
      if (reply) {
        const answer = log.add("voice");
        answer.write(reply);
        if (provider.truncated) answer.remark(CUT_OFF);
        if (outcome !== "answered") answer.remark(BROKE_OFF);
      }
      if (failure) log.note(failure);
    }
    this.remember();
  }

  async showSettings() {
    const { draft } = this.#form.elements;
    setText(byId("settings-name"), draft.selectedOptions[0].text);
    byId("talk").toggleAttribute("data-private", this.isPrivate);
    byId("new-conversation").search = draft.value && `draft=${draft.value}`;
    const abilities = await requestJson(`/api/chat/abilities/?${new URLSearchParams(this.settings)}`).catch(() => null);
    if (!abilities) return;
    this.takesImages = abilities.images;
    const badges = Object.entries(ABILITIES).map(([key, name]) => {
      const className = `lab-badge ${abilities[key] ? "good" : ""}`;
      return element("span", { className }, `${name}: ${SUPPORT.get(abilities[key])}`);
    });
    byId("abilities").replaceChildren(...badges);
    setText(byId("model-name"), abilities.model);
    byId("photo").classList.toggle("unsupported", abilities.images === false);
  }

  /** False if there was nothing to summarise. */
  async compact() {
    return (await requestJson("/api/chat/compact/", { json: this.fields })).compacted;
  }

  #forgetIfPrivate() {
    if (!this.isPrivate || !this.hasBegun) return;
    request(`/api/chat/conversations/${this.id}/`, { method: "DELETE", keepalive: true }).catch(() => {});
  }
}
