// Giving an account that has no time zone the browser's.
import { find, refresh } from "./page.js";

async function offerZone() {
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const request = { method: "POST", body: JSON.stringify({ timezone }), keepalive: true };
  const { adopted } = await (await fetch("/settings/browser-zone", request)).json();
  // This page was drawn with the days of UTC.
  if (adopted && timezone !== "UTC" && find("#sidebar")) await refresh();
}

// If it fails, the next page tries again.
offerZone().catch(() => {});
