// While something on the page is marked unfinished, the page refreshes in place, so that its result simply appears.

const REFRESH_MS = 4000;

async function refresh() {
  if (!document.querySelector("[data-unfinished]")) return;
  try {
    const response = document.hidden ? null : await fetch(location.href);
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
