// Reloads the page when the review or the opinion that it is waiting for has come.

const FIRST_DELAY_MS = 300;
const LONGEST_DELAY_MS = 3000;
const SLOW_AFTER_MS = 30_000;

async function stillAwaited({ url, awaits }) {
  try {
    const response = await fetch(url, { redirect: "manual" });
    if (response.status >= 500) return true;
    // Signed out, or the call was deleted: reloading shows which.
    return response.ok && (await response.json())[awaits];
  } catch {
    // The Lab is restarting.
    return true;
  }
}

async function reloadWhenReady(element) {
  setTimeout(() => element.querySelector("[data-when-slow]")?.removeAttribute("hidden"), SLOW_AFTER_MS);
  let delayMs = FIRST_DELAY_MS;
  do {
    await new Promise((resolve) => setTimeout(resolve, delayMs));
    delayMs = Math.min(LONGEST_DELAY_MS, delayMs * 1.15);
  } while (await stillAwaited(element.dataset));
  location.reload();
}

document.querySelectorAll("[data-awaits]").forEach(reloadWhenReady);
