// The draft editor. The server resolves and renders; this tracks which controls were touched and shows its answer.

const PREVIEW_DELAY_MS = 120;

const form = document.querySelector("#draft-editor");
const status = document.querySelector("#editor-status");
const controls = [...form.querySelectorAll(".control")];
const shownHtml = new WeakMap();

let unsaved = controls.some((control) => control.dataset.edit);
let previewTimer;
let pendingPreview;

// Only touched controls are saved, so a stale page pins no inherited value and undoes nobody else's edit.
form.addEventListener("formdata", ({ formData }) => {
  formData.append("edited", "");
  for (const { dataset } of controls) {
    if (dataset.edit) formData.append(dataset.edit, dataset.key);
  }
});

function showValue(control, value, except) {
  for (const input of control.querySelectorAll("input, select, textarea")) {
    if (input !== except && input.value !== value) input.value = value;
  }
}

function show(fresh) {
  for (const part of form.querySelectorAll("[data-live]")) {
    const html = fresh.querySelector(`[data-live="${part.dataset.live}"]`)?.innerHTML ?? "";
    if (html === (shownHtml.get(part) ?? part.innerHTML)) continue;
    const scrollTop = part.querySelector("pre")?.scrollTop;
    part.innerHTML = html;
    shownHtml.set(part, html);
    if (scrollTop) part.querySelector("pre").scrollTop = scrollTop;
  }
  for (const control of controls) {
    // A row that is shown only while the draft holds it is gone once it is reset.
    const twin = fresh.getElementById(control.id);
    control.hidden = !twin;
    if (!twin) continue;
    const { className, dataset } = twin;
    control.className = className;
    if (control.dataset.edit !== "edited") showValue(control, dataset.value);
  }
}

async function preview() {
  const { signal } = (pendingPreview = new AbortController());
  const body = new FormData(form);
  body.set("then", "preview");
  try {
    const response = await fetch(location.href, { method: "POST", body, signal });
    if (!response.ok || response.redirected) throw new Error(response.redirected ? "signed out" : response.status);
    show(new DOMParser().parseFromString(await response.text(), "text/html"));
    status.textContent = "Unsaved changes";
  } catch (error) {
    if (!signal.aborted) status.textContent = `Unsaved changes. The preview is out of date (${error.message}).`;
  }
}

function changed(delayMs) {
  unsaved = true;
  status.textContent = "Unsaved changes";
  pendingPreview?.abort();
  clearTimeout(previewTimer);
  previewTimer = setTimeout(preview, delayMs);
}

form.addEventListener("input", ({ target }) => {
  const control = target.closest(".control");
  if (control) {
    control.dataset.edit = "edited";
    showValue(control, target.value, target);
  }
  changed(target.matches("select") ? 0 : PREVIEW_DELAY_MS);
});

form.addEventListener("click", (event) => {
  const control = event.target.closest(".control-reset")?.closest(".control");
  if (!control) return;
  event.preventDefault();
  control.dataset.edit = "reset";
  control.querySelector("[id^=id_]").focus();
  changed(0);
});

form.addEventListener("submit", () => {
  unsaved = false;
  clearTimeout(previewTimer);
});

addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});
