// A run's page: the server draws it, and this script keeps it current and sends what the person does.
import { keepDraft, kept, parse, patchChildren, post, restoreDraft, showOffline, values } from "./shared.js";

const main = document.getElementById("main");
const path = `/runs/${main.dataset.run}`;
const restored = new WeakSet();
const draftKey = (form) => `${path}/${form.id}`;
let stream = null;
let clock = { shown: null, since: 0 };

function restoreDrafts() {
  for (const form of main.querySelectorAll("form[data-keep]")) {
    if (!restored.has(form)) restoreDraft(draftKey(form), form);
    restored.add(form);
  }
}

function update({ title, status, parts }) {
  const wasAsking = main.dataset.status === "waiting";
  patchChildren(
    main,
    parts.map(([id, html]) => (html === null ? document.getElementById(id) : parse(html).firstChild)),
  );
  document.title = `${title} · Roundtable`;
  main.dataset.status = status;
  showOffline(false);
  restoreDrafts();
  tick();
  if (status === "done" || (wasAsking && status === "running")) scrollTo(0, 0);
  follow();
}

/** A browser allows few connections to one server, so a finished run gives up its own. */
function follow(wanted = true) {
  if (!wanted || main.dataset.status === "done") {
    stream?.close();
    stream = null;
  } else if (!stream) {
    stream = new EventSource(`${path}/events${location.search}`);
    stream.onmessage = (event) => update(JSON.parse(event.data));
    stream.onerror = () => showOffline(true);
    stream.addEventListener("deleted", () => location.assign("/"));
  }
}

function tick() {
  const face = main.querySelector("[data-seconds]");
  if (!face) return;
  if (face.dataset.seconds !== clock.shown) clock = { shown: face.dataset.seconds, since: Date.now() };
  const seconds = Math.round(Number(clock.shown) + (Date.now() - clock.since) / 1000);
  face.textContent = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

function request(form, submitter) {
  const body = { action: form.dataset.action };
  for (const [name, value] of Object.entries(values(form))) {
    const [, kind, id] = /^(item|note):(.*)/.exec(name) ?? [];
    if (kind) (body[`${kind}s`] ??= {})[id] = value;
    else body[name] = value;
  }
  return submitter?.value ? { ...body, choice: submitter.value } : body;
}

main.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const { action, confirm: question } = form.dataset;
  if (form.ariaBusy === "true" || (question && !confirm(question))) return;
  const problem = form.querySelector("[data-own]");
  form.ariaBusy = "true";
  problem.textContent = "";
  try {
    const { id } = await post(path, request(form, event.submitter));
    // An answer's draft stays: the run may yet refuse it.
    if (action !== "answer") {
      form.reset();
      kept.drop(draftKey(form));
    }
    if (action === "dismiss") form.querySelector("output").textContent = "Later reviews will leave it out.";
    if (action === "delete") location.assign("/");
    else if (id !== main.dataset.run) location.assign(`/runs/${id}`);
  } catch (error) {
    problem.textContent = error.message;
  } finally {
    form.ariaBusy = null;
  }
});

main.addEventListener("input", ({ target }) => {
  const ownWords = target.closest(".own-words");
  if (ownWords) ownWords.control.checked = true;
  if (target.form?.matches("[data-keep]")) keepDraft(draftKey(target.form), target.form);
});

main.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const prompt = target.form.querySelector("[data-prompt]");
  try {
    await navigator.clipboard.writeText(prompt.value);
    target.textContent = "Copied";
  } catch {
    prompt.select();
    target.textContent = "Selected: press Ctrl-C";
  }
});

for (const kind of ["click", "keydown"]) {
  document.addEventListener(kind, (event) => {
    for (const menu of main.querySelectorAll(".menu[open]")) {
      const inside = menu.contains(event.target);
      if (inside && event.key === "Escape") menu.querySelector("summary").focus();
      if (!inside || event.key === "Escape") menu.open = false;
    }
  });
}

// A hidden tab follows only a live run, whose title says when it needs the person.
const wanted = () => !document.hidden || main.dataset.status === "running";
document.addEventListener("visibilitychange", () => follow(wanted()));
addEventListener("pagehide", () => follow(false));
addEventListener("pageshow", () => follow());
setInterval(() => {
  tick();
  if (!wanted()) follow(false);
}, 1000);
restoreDrafts();
follow();
