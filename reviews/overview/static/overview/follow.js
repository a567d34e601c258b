// While something on the page is marked unfinished, the page refreshes in place, so that its result simply appears.

const REFRESH_MS = 4000;
const headers = { "X-Workspace": document.querySelector("[data-workspace]").dataset.workspace };

async function refresh() {
  if (!document.querySelector("[data-unfinished]")) return;
  try {
    const response = document.hidden ? null : await fetch(location.href, { headers });
    if (response?.ok && !response.redirected) {
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      document.querySelector(".lab-page").replaceWith(fresh.querySelector(".lab-page"));
    }
  } catch {
    // The Lab is away; what is shown stays until it is back.
  }
  setTimeout(refresh, REFRESH_MS);
}

setTimeout(refresh, REFRESH_MS);
