// Plays each review's recording, and jumps to whatever is clicked: a finding, a reply, a line or the waveform.

// A moment makes sense only with a little of what led up to it.
const LEAD_IN_S = 1;

function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

function attach(review, audio) {
  const [button, time, wave, head] = ["play", "time", "wave", "head"].map((name) => review.querySelector(`[data-${name}]`));
  const duration = Number(wave.dataset.duration);
  const lines = [...review.querySelectorAll("[data-line]")];
  let spokenLine;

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

  button.addEventListener("click", () => (audio.paused ? playFrom(audio.ended ? 0 : audio.currentTime) : audio.pause()));
  review.addEventListener("click", (event) => {
    const moment = event.target.closest("[data-seek]");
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
}

for (const review of document.querySelectorAll(".review")) {
  const audio = review.querySelector("audio");
  if (audio) attach(review, audio);
}
