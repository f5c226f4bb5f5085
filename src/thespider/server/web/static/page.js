// Finding elements, hearing events, and bringing parts of the page up to date.

export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Handlers sit on the document, so they outlive any part that is replaced.
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function signInAgain() {
  location.assign(`/login?${new URLSearchParams({ next: location.pathname + location.search })}`);
}

export async function send(url, options) {
  try {
    return await fetch(url, options);
  } catch {
    throw new Error("The server does not answer");
  }
}

// A page, or a part of one, as text. A refusal is thrown with its message.
export async function loadText(url) {
  const response = await send(url);
  if (response.redirected && new URL(response.url).pathname === "/login") {
    signInAgain();
    throw new Error("You are signed out");
  }
  const text = await response.text();
  if (!response.ok) throw new Error(one("#refusal", parse(text))?.textContent ?? `HTTP ${response.status}`);
  return text;
}

export function parse(html) {
  return element("template", { innerHTML: html }).content;
}

export const load = async (url) => parse(await loadText(url));

let latest = 0;

// Gives a function that focuses the same element after a refresh: by its id, or else by its place among its like.
function rememberFocus() {
  const focused = document.activeElement;
  const alike = () => all("a, summary, .scroll");
  const place = alike().indexOf(focused);
  return () => focused.isConnected || (focused.id ? document.getElementById(focused.id) : alike()[place])?.focus({ preventScroll: true });
}

// Fetch the page again and replace the parts with these ids. Elements with an id keep their scroll and openness.
export async function refresh(ids = ["main", "sidebar"], url = location.href, isWanted = () => true) {
  const turn = ++latest;
  const fresh = await load(url);
  if (turn !== latest || !isWanted()) return false;
  const restoreFocus = rememberFocus();
  for (const id of ids) {
    const [old, next] = [document.getElementById(id), fresh.getElementById(id)];
    if (!old || !next) continue;
    const kept = all("details[id], .scroll[id]", old).map((each) => [each.id, each.open, each.scrollLeft, each.scrollTop]);
    old.replaceWith(next);
    for (const [keptId, open, scrollLeft, scrollTop] of kept) {
      Object.assign(document.getElementById(keptId) ?? {}, { open, scrollLeft, scrollTop });
    }
  }
  restoreFocus();
  document.dispatchEvent(new Event("refreshed"));
  return true;
}
