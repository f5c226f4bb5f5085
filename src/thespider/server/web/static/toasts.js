// Short messages in the corner.
import { element, one, SignedOut, signInLink } from "./page.js";

// A message takes the last one's place. An error stays beside it, and for longer.
export function toast(message, { error = false, action, run } = {}) {
  const shown = element("div", { className: error ? "toast failed" : "toast" }, element("span", {}, message));
  if (action) shown.append(element("button", { className: "button", onclick: () => (shown.remove(), run()) }, action));
  one(error ? ".toast.failed" : ".toast:not(.failed)")?.remove();
  const corner = one("#toasts");
  corner.append(shown);
  // Showing it anew puts it above a dialog that has opened since.
  corner.hidePopover();
  corner.showPopover();
  setTimeout(() => shown.remove(), error ? 12000 : 6000);
  return shown;
}

export function complain(error) {
  const shown = toast(error.message, { error: true });
  if ([error, error.cause].some((cause) => cause instanceof SignedOut)) shown.append(signInLink("button"));
}
