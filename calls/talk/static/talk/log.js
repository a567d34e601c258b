// What has been said, as the page shows it.

import { byId, element } from "./dom.js";

const NEAR_END_PX = 80;

export class Log {
  #list = byId("log");
  #follows = true;

  constructor() {
    const pane = byId("pane");
    pane.onscroll = () => (this.#follows = pane.scrollHeight - pane.scrollTop - pane.clientHeight < NEAR_END_PX);
    const keepUp = new ResizeObserver(() => this.#follows && pane.scrollTo(0, pane.scrollHeight));
    [pane, this.#list].forEach((watched) => keepUp.observe(watched));
  }

  /** A message from "you" or the "voice". */
  add(who, photoUrls = []) {
    const words = element("p", { dir: "auto" });
    const photos = photoUrls.map((src) => element("img", { src, alt: "Your photo" }));
    const item = element("li", { className: who }, ...photos, words);
    this.#list.append(item);
    if (who === "you") this.#follows = true;
    return {
      write: (text) => words.append(text),
      clear: () => words.replaceChildren(),
      remark: (...content) => item.appendChild(element("div", { className: "remark" }, ...content)),
      remove: () => item.remove(),
    };
  }

  note(...content) {
    return this.#list.appendChild(element("li", { className: "note" }, ...content));
  }

  problem(...content) {
    const item = this.note(...content);
    item.className = "lab-note warn problem";
    item.setAttribute("role", "alert");
    this.#follows = true;
    return item;
  }
}
