// Finding elements, handling events, and bringing parts of the page up to date.
import { isUnsaved, replaceKeepingEdits } from "./edits.js";

export const find = (selector, within = document) => within.querySelector(selector);
export const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];

// Handlers sit on the document, so they outlive any part that is replaced.
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

export function element(tag, properties = {}, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

// The server's error for a request. `field` is the name of the field that it is about, if any.
export class ApiError extends Error {
  constructor(message, { status, headers }, code) {
    super(message);
    Object.assign(this, { status, code, field: headers.get("X-Refused-Field") });
  }
}

export class SignedOut extends Error {
  message = "You are signed out";
}

// Going to the sign-in page would lose what is typed or shown only once. Then the error offers another tab.
export function signedOut() {
  if (!findAll("form").some(isUnsaved) && !find("dialog[open] form, #reveal[open]")) {
    location.assign(`/login?${new URLSearchParams({ next: location.pathname + location.search })}`);
  }
  return new SignedOut();
}

export const signInLink = (className = "") =>
  element("a", { href: "/login?next=/signed-in", target: "_blank", className }, "Sign in in a new tab");

export async function send(url, options) {
  try {
    return await fetch(url, options);
  } catch {
    throw new Error("The server does not answer");
  }
}

// For a reply that is not ours, such as a proxy's.
export const httpErrorMessage = ({ status }) => `The request failed with HTTP status ${status}; try again`;

// A page, or a part of one, as text. An error is thrown with its message.
export async function loadText(url) {
  const response = await send(url);
  if (response.redirected && new URL(response.url).pathname === "/login") throw signedOut();
  const text = await response.text();
  if (response.ok) return text;
  throw new ApiError(find("#error-message", parse(text))?.textContent ?? httpErrorMessage(response), response);
}

export function parse(html) {
  return element("template", { innerHTML: html }).content;
}

export const load = async (url) => parse(await loadText(url));

let latestRefresh = 0;

// Returns a function that focuses the same element after a refresh: by its id, or else by its place among its like.
function rememberFocus() {
  const focused = document.activeElement;
  const focusable = () => findAll("a, summary, .scroll");
  const index = focusable().indexOf(focused);
  const successor = () => (focused.id ? document.getElementById(focused.id) : focusable()[index]);
  return () => (focused.isConnected ? focused : successor())?.focus({ preventScroll: true });
}

// Fetch the page again and replace the parts with these ids. Open dialogs and unsaved forms stay as they are, and
// elements with an id keep their scroll and openness.
export async function refresh(ids = ["main", "sidebar"], url = location.href, isWanted = () => true) {
  const thisRefresh = ++latestRefresh;
  const fresh = await load(url);
  if (thisRefresh !== latestRefresh || !isWanted()) return false;
  const restoreFocus = rememberFocus();
  for (const id of ids) {
    const old = document.getElementById(id);
    const next = fresh.getElementById(id);
    if (!old || !next) continue;
    const kept = findAll("details[id], .scroll[id]", old).map((
      part,
    ) => [part.id, part.open, part.scrollLeft, part.scrollTop]);
    replaceKeepingEdits(old, next);
    for (const [keptId, open, scrollLeft, scrollTop] of kept) {
      Object.assign(document.getElementById(keptId) ?? {}, { open, scrollLeft, scrollTop });
    }
  }
  restoreFocus();
  document.dispatchEvent(new Event("refreshed"));
  return true;
}
