// Cuts a streamed reply into units to speak: its first clause, for a quick start, and then whole sentences.

const SENTENCES = new Intl.Segmenter(undefined, { granularity: "sentence" });
// Unicode's rules end a sentence at any of these that a capital follows.
const FALSE_END = /(?:^|\s)(?:Mr|Mrs|Ms|Dr|St|vs|\p{Lu})\.[ ]*$|^\s*\d{1,2}\.[ ]*$/u;
// Up to the first pause, or five words if none comes sooner.
const FIRST_CLAUSE = /^\s*(?:\S+\s+){0,4}?\S*?(?:[,;:]\s|[，、；])|^\s*(?:\S+\s+){5}(?=\S)/u;
const LONGEST_CHARS = 300;

/** Without the marks of Markdown, which a voice would read out. "" if there is nothing to say. */
function speakable(unit) {
  const plain = unit
    .replace(/\[([^\]]*)\]\([^)]*\)/g, "$1")
    .replace(/[*`]|^\s*(?:#+|-)\s/g, "")
    .trim();
  return /[\p{L}\p{N}]/u.test(plain) ? plain : "";
}

export class UnitCutter {
  #pending = "";
  #hasCut = false;

  feed(text) {
    this.#pending += text;
    const units = [];
    for (let end = this.#firstEnd(); end; end = this.#firstEnd()) {
      units.push(speakable(this.#pending.slice(0, end)));
      this.#hasCut ||= Boolean(units.at(-1));
      this.#pending = this.#pending.slice(end);
    }
    return units.filter(Boolean);
  }

  finish() {
    const rest = speakable(this.#pending);
    this.#pending = "";
    return rest ? [rest] : [];
  }

  #firstEnd() {
    const text = this.#pending.slice(0, LONGEST_CHARS);
    // A sentence is known to be over only once the next has begun.
    const sentenceEnd = [...SENTENCES.segment(text)].find(
      ({ index }) => index && !FALSE_END.test(text.slice(0, index)),
    )?.index;
    const clauseEnd = this.#hasCut ? undefined : text.slice(0, sentenceEnd).match(FIRST_CLAUSE)?.[0].length;
    const forcedEnd =
      text.length === LONGEST_CHARS ? text.lastIndexOf(" ") + 1 || text.replace(/[\ud800-\udbff]$/, "").length : 0;
    return clauseEnd ?? sentenceEnd ?? forcedEnd;
  }
}
