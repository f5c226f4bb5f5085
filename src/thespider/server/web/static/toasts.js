// Short messages in the corner.
import { element, one } from "./page.js";

// A message takes the last one's place. An error stays beside it, and for longer.
export function toast(message, { error = false, action, run } = {}) {
  const shown = element("div", { className: error ? "toast failed" : "toast" }, element("span", {}, message));
  if (action) shown.append(element("button", { className: "button", onclick: () => (shown.remove(), run()) }, action));
  one(error ? ".toast.failed" : ".toast:not(.failed)")?.remove();
  one("#toasts").append(shown);
  setTimeout(() => shown.remove(), error ? 12000 : 6000);
}

export const complain = (error) => toast(error.message, { error: true });
