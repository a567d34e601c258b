// "Speak as a contact": finds one of the workspace's contacts. Whatever else is typed names nobody.

import { byId, element, setText } from "./dom.js";
import { requestJson, toForm } from "./http.js";

const SEARCH_AFTER_MS = 200;
const bareNumber = (text) => text.replace(/[\s()./-]/g, "");

export class ContactPicker {
  #input;
  #url;
  #known = new Map();
  #timer;

  constructor(input, url, offered) {
    [this.#input, this.#url] = [input, url];
    input.oninput = () => {
      this.#showChosen();
      clearTimeout(this.#timer);
      if (!this.#known.has(this.#typed)) this.#timer = setTimeout(() => this.#search(), SEARCH_AFTER_MS);
    };
    this.#offer(offered);
  }

  /** The one contact whose entry, name or number has been typed in full. */
  get chosen() {
    const typed = this.#typed;
    if (!typed || this.#known.has(typed)) return this.#known.get(typed);
    const isMeant = ({ name, number }) => name.toLowerCase() === typed.toLowerCase() || number === bareNumber(typed);
    const meant = [...this.#known.values()].filter(isMeant);
    return meant.length === 1 ? meant[0] : undefined;
  }

  /** Why nothing can be sent yet, or "". */
  get problem() {
    return this.#typed && !this.chosen
      ? `“${this.#typed}” is not one contact of this workspace. Pick one under Speak as a contact, or empty that box.`
      : "";
  }

  /** Writes the chosen contact out in full, so that a namesake whom a late search finds changes nothing. */
  settle() {
    if (this.chosen) this.#input.value = this.chosen.label;
  }

  get #typed() {
    return this.#input.value.trim();
  }

  async #search() {
    const typed = this.#typed;
    const found = await requestJson(this.#url, { method: "POST", body: toForm({ typed }) }).catch(() => null);
    if (found && typed === this.#typed) this.#offer(found.contacts);
  }

  #offer(contacts) {
    for (const contact of contacts) this.#known.set(contact.label, contact);
    // A browser lists only the options that hold what was typed, which a stored number may not as it is punctuated.
    const option = ({ label }) =>
      element("option", { value: label }, label.toLowerCase().includes(this.#typed.toLowerCase()) ? "" : this.#typed);
    this.#input.list.replaceChildren(...contacts.map(option));
    this.#showChosen();
  }

  #showChosen() {
    const { chosen } = this;
    byId("speaking-as").hidden = !chosen;
    setText(byId("speaking-as"), chosen ? `As ${chosen.name || chosen.number}` : "");
  }
}
