// Uploads a batch one call at a time, so that any number of files fits and one failure costs only its own.

const form = document.querySelector("[data-upload]");
const results = document.querySelector("[data-results]");
const [status, bar, list] = ["[data-status]", "progress", "[data-list]"].map((query) => results.querySelector(query));
const SAME_CALL_ENDING = new RegExp(form.dataset.sameCallEnding, "i");
const EXPORTS_A_REQUEST = 20;
const MOST_ROWS = 500;

// Each is a file and its path within what was chosen.
let chosen = [];

const endsIn = (suffixes, path) => suffixes.split(" ").some((suffix) => path.toLowerCase().endsWith(suffix));
const isExport = ({ path }) => endsIn(form.dataset.exportSuffixes, path);
const isWanted = ({ path }) => endsIn(form.dataset.wantedSuffixes, path) && !/(^|\/)(\.|__MACOSX\/)/.test(path);
const bytesOf = (items) => items.reduce((sum, { file }) => sum + file.size, 0);

function callName({ file, path }) {
  if (endsIn(".zip", path)) return path;
  return path.slice(0, -file.name.length) + file.name.replace(/\.[^.]*$/, "").replace(SAME_CALL_ENDING, "");
}

// Files that may be one call travel together; the server decides whether they are. Exports with no such audio go
// first, so that audio which is named by a call's id finds that call already in the Lab.
function groupsOf(items) {
  const byCall = [...Map.groupBy(items, callName).values()];
  const { true: lone = [], false: others = [] } = Object.groupBy(byCall, (group) => group.every(isExport));
  const batches = Map.groupBy(lone.flat(), (_, index) => Math.floor(index / EXPORTS_A_REQUEST));
  return [...batches.values(), ...others];
}

function send(items, onProgress) {
  const body = new FormData(form);
  body.delete("files");
  for (const { file, path } of items) {
    body.append("files", file);
    body.append("paths", path);
  }
  const failed = (cause) => ({ calls: [], problems: items.map(({ path }) => `${path}: ${cause}.`) });
  if (bytesOf(items) > Number(form.dataset.mostBytes)) return failed("it is over the size limit");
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

function row(text, url, badge, tone) {
  const name = Object.assign(document.createElement(url ? "a" : "p"), { textContent: text }, url && { href: url });
  const mark = Object.assign(document.createElement("span"), { textContent: badge, className: `lab-badge ${tone}` });
  const item = document.createElement("li");
  item.append(name, mark);
  return item;
}

// A call that several of the batch's files made up is listed and counted once.
class Tally {
  calls = new Map();
  rows = new Map();
  refused = 0;

  add(call) {
    const before = this.calls.get(call.id);
    if (before && !call.changes.length) return this.show(row(call.label, call.url, "already here", ""));
    const created = call.created || before?.created;
    const changes = [...new Set([...(before?.changes ?? []), ...call.changes])];
    this.calls.set(call.id, { created, changes });
    const badge = created ? "imported" : changes.join(", ") || "already here";
    const item = row(call.label, call.url, badge, created || changes.length ? "good" : "");
    if (before) this.rows.get(call.id)?.replaceWith(item);
    else this.show(item);
    if (item.isConnected) this.rows.set(call.id, item);
  }

  refuse(problem) {
    this.refused += 1;
    list.append(row(problem, null, "not imported", "bad"));
  }

  show(item) {
    if (this.rows.size < MOST_ROWS) list.append(item);
  }

  toString() {
    const kind = ({ created, changes }) => (created ? "imported" : changes.length ? "updated" : "already here");
    const byKind = Map.groupBy(this.calls.values(), kind);
    const counts = ["imported", "updated", "already here"].map((name) => [byKind.get(name)?.length, name]);
    const said = [...counts, [this.refused, "not imported"]].filter(([count]) => count).map((part) => part.join(" "));
    return said.join(", ") + (this.calls.size > MOST_ROWS ? ` (the first ${MOST_ROWS} are listed)` : "");
  }
}

function choose(items) {
  chosen = items;
  const many = items.length ? `${items.length} files chosen` : "No recordings or exports were found there";
  form.querySelector("[data-chosen]").textContent = items.length === 1 ? items[0].path : many;
  form.elements.files.required = !items.length;
}

async function filesIn(entry) {
  if (entry.isFile) return [{ file: await new Promise((...settle) => entry.file(...settle)), path: entry.fullPath.slice(1) }];
  const [reader, found] = [entry.createReader(), []];
  // A reader gives a folder's entries a hundred at a time.
  for (let entries; (entries = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    found.push(await Promise.all(entries.map(filesIn)));
  }
  return found.flat(2).filter(isWanted);
}

form.elements.files.addEventListener("change", ({ target }) => {
  choose([...target.files].map((file) => ({ file, path: file.name })));
});

form.querySelector("[webkitdirectory]").addEventListener("change", ({ target }) => {
  choose([...target.files].map((file) => ({ file, path: file.webkitRelativePath })).filter(isWanted));
});

form.elements.files.addEventListener("drop", async (event) => {
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return;
  event.preventDefault();
  choose((await Promise.all(entries.map(filesIn))).flat());
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!chosen.length) return;
  const [button, groups, tally] = [form.querySelector("button"), groupsOf(chosen), new Tally()];
  let sentBytes = 0;
  button.disabled = true;
  results.hidden = false;
  list.replaceChildren();
  bar.max = Math.max(1, bytesOf(chosen));
  for (const [index, group] of groups.entries()) {
    status.textContent = `Importing ${index + 1} of ${groups.length}…`;
    const { calls, problems } = await send(group, (share) => (bar.value = sentBytes + share * bytesOf(group)));
    for (const call of calls) tally.add(call);
    for (const problem of problems) tally.refuse(problem);
    sentBytes += bytesOf(group);
  }
  bar.value = bar.max;
  status.textContent = String(tally);
  button.disabled = false;
});
