// Uploads a batch one call at a time, so that any number of files fits and one failure costs only its own.

const form = document.querySelector("[data-upload]");
const results = document.querySelector("[data-results]");
const [status, bar, list] = ["[data-status]", "progress", "[data-list]"].map((query) => results.querySelector(query));
const SIDE = /(^|[\s._-]+)(caller|customer|user|voice|agent|assistant|bot)$/i;
const EXPORT = /\.(json|jsonl|ndjson)$/i;

const callName = (file) => file.name.replace(/\.[^.]*$/, "").replace(SIDE, "");
const bytesOf = (files) => files.reduce((sum, file) => sum + file.size, 0);

// Files that may be one call travel together; the server decides whether they are.
function groupsOf(files) {
  const groups = Map.groupBy(files, callName);
  for (const [name, group] of groups) {
    const lone = name && group.every((file) => EXPORT.test(file.name));
    const audio = lone && [...groups].find(([other]) => other !== name && other.includes(name));
    if (audio) {
      audio[1].push(...group);
      groups.delete(name);
    }
  }
  return [...groups.values()];
}

function send(files, onProgress) {
  const body = new FormData(form);
  body.delete("files");
  for (const file of files) body.append("files", file);
  const failed = (cause) => ({ calls: [], problems: files.map((file) => `${file.name}: ${cause}.`) });
  if (bytesOf(files) > Number(form.dataset.mostBytes)) return failed("it is over the size limit");
  return new Promise((resolve) => {
    // Unlike fetch, it reports the progress of an upload.
    const request = new XMLHttpRequest();
    request.responseType = "json";
    request.upload.addEventListener("progress", (event) => onProgress(event.loaded / event.total));
    request.addEventListener("load", () => {
      resolve(request.response?.calls ? request.response : failed(`the Lab did not take it (status ${request.status})`));
    });
    request.addEventListener("error", () => resolve(failed("the Lab could not be reached")));
    request.open("POST", location.pathname);
    request.send(body);
  });
}

function addRow(text, url, badge, tone) {
  const name = Object.assign(document.createElement(url ? "a" : "p"), { textContent: text }, url && { href: url });
  const mark = Object.assign(document.createElement("span"), { textContent: badge, className: `lab-badge ${tone}` });
  list.appendChild(document.createElement("li")).append(name, mark);
}

form.elements.files.addEventListener("change", ({ target: { files } }) => {
  form.querySelector("[data-chosen]").textContent = files.length === 1 ? files[0].name : `${files.length} files chosen`;
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("button");
  const files = [...form.elements.files.files];
  const groups = groupsOf(files);
  let [sentBytes, imported, refused] = [0, 0, 0];
  button.disabled = true;
  results.hidden = false;
  list.replaceChildren();
  bar.max = Math.max(1, bytesOf(files));
  for (const [index, group] of groups.entries()) {
    status.textContent = `Importing ${index + 1} of ${groups.length}…`;
    const { calls, problems } = await send(group, (share) => (bar.value = sentBytes + share * bytesOf(group)));
    for (const call of calls) addRow(call.label, call.url, call.created ? "imported" : "already here", call.created ? "good" : "");
    for (const problem of problems) addRow(problem, null, "not imported", "bad");
    sentBytes += bytesOf(group);
    imported += calls.length;
    refused += problems.length;
  }
  bar.value = bar.max;
  status.textContent = `${imported} imported${refused ? `, ${refused} not` : ""}`;
  button.disabled = false;
});
