// Follows a running comparison, and loads the page again when it has ended.

const headers = { "X-Workspace": document.querySelector("[data-workspace]").dataset.workspace };
const POLL_MS = 1000;

async function follow(card) {
  const bar = card.querySelector("progress");
  const words = card.querySelector("[role=status]");
  for (;;) {
    const response = await fetch(card.dataset.comparison, { headers }).catch(() => null);
    if (response?.ok) {
      const { status, steps, steps_done: done } = await response.json();
      if (status === "done" || status === "failed") break;
      if (steps) bar.value = done / steps;
      words.textContent = status === "queued" ? "Waiting for a worker" : `${done} of ${steps} requests made`;
    } else if ([401, 403, 404].includes(response?.status)) {
      break;
    } else {
      words.textContent = "The Lab is not answering. Still trying.";
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  location.replace(location.pathname);
}

const card = document.querySelector("[data-comparison]");
if (card) follow(card);
