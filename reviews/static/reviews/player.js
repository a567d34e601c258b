// Plays each review's recording, and jumps to whatever is clicked: a finding, a reply, a line or the waveform.
// The waveform opens on the whole call and can be zoomed. The keys work on the review that is in view.

// A moment makes sense only with a little of what led up to it.
const LEAD_IN_S = 1;
const SKIP_S = 5;
const LABEL_GAP_PX = 6;

function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

// Labels come in order of importance, and one that would cover an earlier one, or be cut off, is hidden.
function thinOut(labels, within) {
  const { right } = within.getBoundingClientRect();
  const boxes = labels.map((label) => label.getBoundingClientRect());
  const kept = [];
  boxes.forEach((box, index) => {
    const isClearOf = (other) => box.left > other.right + LABEL_GAP_PX || other.left > box.right + LABEL_GAP_PX;
    const isFree = box.right <= right && kept.every(isClearOf);
    if (isFree) kept.push(box);
    labels[index].style.visibility = isFree ? "" : "hidden";
  });
}

function zoomable(review, wave) {
  const scroller = wave.parentElement;
  const [closer, further, shown, head] = ["zoom-in", "zoom-out", "shown", "head"].map((name) => review.querySelector(`[data-${name}]`));
  const waits = [...wave.querySelectorAll(".wave-wait b")].sort((a, b) => b.textContent - a.textContent);
  let zoom = 1;

  function sayWhatIsShown() {
    const at = (x) => clock((wave.dataset.duration * x) / wave.offsetWidth);
    const left = scroller.scrollLeft;
    shown.textContent = zoom === 1 ? "Whole call" : `${at(left)} to ${at(left + scroller.clientWidth)}; scroll for the rest`;
  }

  function layOut() {
    thinOut(waits, wave);
    thinOut([...wave.querySelectorAll(".wave-tick")], wave);
    further.disabled = zoom === 1;
    closer.disabled = wave.offsetWidth >= Number(wave.dataset.widest);
    sayWhatIsShown();
  }

  function zoomBy(factor) {
    const [left, width] = [scroller.scrollLeft, scroller.clientWidth];
    const isHeadInView = !head.hidden && head.offsetLeft >= left && head.offsetLeft <= left + width;
    const heldX = isHeadInView ? head.offsetLeft : left + width / 2;
    zoom *= factor;
    wave.style.width = `${100 * zoom}%`;
    scroller.scrollLeft = heldX * factor - (heldX - left);
    layOut();
  }

  closer.addEventListener("click", () => zoomBy(2));
  further.addEventListener("click", () => zoomBy(0.5));
  scroller.addEventListener("scroll", sayWhatIsShown);
  new ResizeObserver(layOut).observe(scroller);
  return { "+": () => closer.click(), "=": () => closer.click(), "-": () => further.click() };
}

function playable(review, audio) {
  const [button, time, wave, head] = ["play", "time", "wave", "head"].map((name) => review.querySelector(`[data-${name}]`));
  const duration = Number(wave.dataset.duration);
  const lines = [...review.querySelectorAll("[data-line]")];
  const startOf = (finding) => Number(finding.querySelector("[data-seek]").dataset.seek);
  const findings = [...review.querySelectorAll(".review-finding:has([data-seek])")].sort((a, b) => startOf(a) - startOf(b));
  let spokenLine;
  let chosen;

  function draw() {
    const share = Math.min(1, audio.currentTime / duration);
    head.hidden = false;
    head.style.left = `${100 * share}%`;
    time.textContent = clock(audio.currentTime);
    const scroller = wave.parentElement;
    const x = share * wave.offsetWidth;
    if (x < scroller.scrollLeft || x > scroller.scrollLeft + scroller.clientWidth) scroller.scrollLeft = x - 40;
    spokenLine?.removeAttribute("aria-current");
    spokenLine = lines.findLast((line) => Number(line.dataset.line) <= audio.currentTime);
    spokenLine?.setAttribute("aria-current", "true");
  }

  function follow() {
    draw();
    if (!audio.paused) requestAnimationFrame(follow);
  }

  function playFrom(seconds) {
    audio.currentTime = Math.max(0, seconds);
    // It rejects when a pause overtakes it; a recording that cannot be played raises the error event.
    audio.play().catch(() => {});
    draw();
  }

  function showState() {
    button.setAttribute("aria-label", audio.paused ? "Play" : "Pause");
  }

  function toggle() {
    if (audio.paused) playFrom(audio.ended ? 0 : audio.currentTime);
    else audio.pause();
  }

  function skip(seconds) {
    audio.currentTime = Math.max(0, audio.currentTime + seconds);
    draw();
  }

  function choose(finding) {
    chosen?.removeAttribute("aria-current");
    chosen = finding;
    chosen?.setAttribute("aria-current", "true");
  }

  // From the finding last chosen, or else from where the recording stands.
  function step(by) {
    const now = audio.currentTime;
    const nearest = by > 0 ? findings.find((each) => startOf(each) >= now) : findings.findLast((each) => startOf(each) < now);
    const finding = chosen ? findings[findings.indexOf(chosen) + by] : nearest;
    if (!finding) return;
    choose(finding);
    finding.closest("details")?.setAttribute("open", "");
    finding.tabIndex = -1;
    finding.focus();
    playFrom(startOf(finding) - LEAD_IN_S);
  }

  button.addEventListener("click", toggle);
  review.addEventListener("click", (event) => {
    const moment = event.target.closest("[data-seek]");
    if (moment || wave.contains(event.target)) choose(moment?.closest(".review-finding"));
    if (moment) {
      playFrom(Number(moment.dataset.seek) - LEAD_IN_S);
    } else if (wave.contains(event.target)) {
      const { left, width } = wave.getBoundingClientRect();
      playFrom((duration * (event.clientX - left)) / width);
    }
  });
  audio.addEventListener("play", () => {
    for (const other of document.querySelectorAll("audio")) if (other !== audio) other.pause();
    showState();
    follow();
  });
  audio.addEventListener("pause", showState);
  audio.addEventListener("error", () => (review.querySelector("[data-unplayable]").hidden = false));
  return { " ": toggle, k: toggle, j: () => skip(-SKIP_S), l: () => skip(SKIP_S), n: () => step(1), p: () => step(-1) };
}

const keysOf = new Map();
for (const wave of document.querySelectorAll(".review [data-wave]")) {
  const review = wave.closest(".review");
  const audio = review.querySelector("audio");
  keysOf.set(review, { ...zoomable(review, wave), ...(audio && playable(review, audio)) });
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.closest("input, textarea, select")) return;
  if (key === " " && target.closest("button, summary")) return;
  const inView = [...keysOf.keys()].filter((review) => {
    const { top, bottom } = review.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  });
  const act = keysOf.get(inView.find((review) => review.contains(target)) ?? inView[0])?.[key.toLowerCase()];
  if (!act) return;
  event.preventDefault();
  act();
});
