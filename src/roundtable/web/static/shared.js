// What every page uses: talking to the server, patching the page, and keeping what is typed.

const offline = document.getElementById("offline");

// The cookie holds the token from now on, so it need not stay in the address bar or the history.
const address = new URL(location);
address.searchParams.delete("token");
history.replaceState(null, "", address);

export function showOffline(lost) {
  offline.hidden = !lost;
}

/** Resolves to the reply's JSON. A refusal rejects with its cause and remedy. */
export async function post(path, body) {
  const isFile = body instanceof Blob;
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value),
  }).catch(() => {
    throw new Error("Roundtable is not answering. Check that “roundtable serve” is still running.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(`${reply.cause} ${reply.remedy}`);
  return reply;
}

/** All HTML comes from the server's templates, which have escaped every word of a user or a model. */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/** Makes `old` like `fresh` in place, so focus, selection, typing and opened details all survive. */
export function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.isEqualNode(fresh) || (old.hasAttribute("data-own") && fresh.hasAttribute("data-own"))) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  patchChildren(old, [...fresh.childNodes]);
}

export function patchChildren(parent, wanted) {
  const key = (node) => node.getAttribute?.("id") ?? "";
  const keys = new Set(wanted.map(key));
  for (const node of [...parent.childNodes]) if (key(node) && !keys.has(key(node))) node.remove();
  wanted.forEach((fresh, place) => {
    const here = parent.childNodes[place] ?? null;
    const old = key(fresh) ? [...parent.children].find((node) => key(node) === key(fresh)) : here;
    if (old?.nodeName === fresh.nodeName && key(old) === key(fresh)) {
      if (old !== here) parent.insertBefore(old, here);
      if (old !== fresh) patch(old, fresh);
    } else parent.insertBefore(fresh, here);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

/** A form's filled-in controls by name. Names that start with an underscore are the page's own. */
export function values(form) {
  const found = {};
  for (const control of form.querySelectorAll("[name]:not([name^='_'])")) {
    const { name, type, value, dataset } = control;
    if (!value.trim() || ((type === "radio" || type === "checkbox") && !control.checked)) continue;
    if ("list" in dataset) (found[name] ??= []).push(value);
    else if ("lines" in dataset) found[name] = value.split("\n").map((line) => line.trim()).filter(Boolean);
    else found[name] = type === "checkbox" ? true : type === "number" ? Number(value) : value;
  }
  return found;
}

/** Kept for this tab only, so that a reload loses nothing. */
export const kept = {
  get: (key) => JSON.parse(sessionStorage.getItem(key)),
  drop: (key) => sessionStorage.removeItem(key),
  set(key, value) {
    try {
      sessionStorage.setItem(key, JSON.stringify(value));
      return true;
    } catch {
      sessionStorage.removeItem(key);
      return false;
    }
  },
};

const isTick = (control) => control.type === "radio" || control.type === "checkbox";
const typedInto = (form) => [...form.querySelectorAll("[name]:not([type=hidden])")];
const draftKey = (control) => (isTick(control) ? `${control.name}=${control.value}` : (control.dataset.key ?? control.name));

export function keepDraft(key, form) {
  const entries = typedInto(form).map((c) => [draftKey(c), isTick(c) ? c.checked : c.value]);
  kept.set(key, Object.fromEntries(entries));
}

export function restoreDraft(key, form) {
  const draft = kept.get(key) ?? {};
  for (const control of typedInto(form)) {
    if (draftKey(control) in draft) control[isTick(control) ? "checked" : "value"] = draft[draftKey(control)];
  }
}

document.addEventListener("keydown", (event) => {
  const form = event.target.form;
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !form) return;
  event.preventDefault();
  form.requestSubmit();
});
