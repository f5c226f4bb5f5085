// The sidebar, the theme, and pages that keep themselves up to date.
import { MOD } from "./keys.js";
import { all, on, one, refresh } from "./page.js";

const root = document.documentElement;

// In a cookie, so that the server draws the next page right from the start.
function remember(name, value) {
  root.dataset[name] = value;
  document.cookie = `thespider.${name}=${value}; path=/; max-age=31536000; samesite=lax`;
}

on("click", "#sidebar-switch", () => {
  if (matchMedia("(width < 860px)").matches) root.classList.toggle("drawer");
  else remember("sidebar", root.dataset.sidebar ? "" : "hidden");
});
document.addEventListener("click", ({ target }) => {
  if (!target.closest("#sidebar, #sidebar-switch")) root.classList.remove("drawer");
});

// Switching back to the system's theme follows the system again.
on("click", "[data-theme-switch]", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  remember("theme", next === system ? "" : next);
});

// The colour is on the root, which a refresh leaves alone.
on("sent", "form:has([name=accentColor])", (_, { detail: workspace }) => (root.dataset.accent = workspace.accentColor));

const nameModifier = () => all("[data-mod]").forEach((key) => (key.textContent = key.textContent.replace("Ctrl", MOD)));
document.addEventListener("refreshed", nameModifier);
nameModifier();

const isQuiet = () =>
  !document.hidden && !one("main :is(dialog[open], .menu[open], :active)") && getSelection().isCollapsed;

// A failed poll is followed by the next, so a server's restart goes unnoticed.
async function poll() {
  if (one("main[data-live]") && isQuiet()) await refresh(["main"], location.href, isQuiet).catch(() => {});
  setTimeout(poll, 1500);
}
setTimeout(poll, 1500);
