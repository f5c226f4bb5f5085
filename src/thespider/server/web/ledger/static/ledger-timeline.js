// Ticking agent sessions, to log work from them or to delete them.
import { logWork } from "./ledger-entry.js";
import { find, findAll, on } from "./page.js";
import { toast } from "./toasts.js";

const ticked = new Set();
const boxes = () => findAll(".tick input");
const chosen = () => boxes().filter((box) => box.checked);

function show() {
  for (const box of boxes()) box.checked = ticked.has(box.value);
  const bar = find("#ticked");
  const ids = chosen().map((box) => box.value);
  const counted = ids.length === 1 ? "1 session" : `${ids.length} sessions`;
  bar.hidden = !ids.length;
  find("strong", bar).textContent = counted;
  Object.assign(find("#delete-ticked").dataset, {
    body: JSON.stringify({ workspaceId: bar.dataset.workspace, ids }),
    confirm: `Delete ${counted}? Work entries that were made from them stay.`,
  });
}

function untick() {
  ticked.clear();
  show();
}

on("change", ".tick input", (box) => {
  if (box.checked) ticked.add(box.value);
  else ticked.delete(box.value);
  show();
});
on("click", "#untick", untick);
on("sent", "#new-entry form", untick);
document.addEventListener("refreshed", show);

on("click", "#log-ticked", () => {
  const fresh = chosen().filter((box) => !box.hasAttribute("data-logged"));
  if (!fresh.length) return toast("What you ticked is logged already");
  if (fresh.length < chosen().length) toast("The sessions that are logged already are left out");
  const sessions = fresh.map((box) => ({ id: box.value, ...box.dataset }));
  const minutes = sessions.reduce((sum, session) => sum + Number(session.minutes), 0);
  logWork({
    agentEntryIds: sessions.map((session) => session.id).join(" "),
    description: [...new Set(sessions.map((session) => session.description).filter(Boolean))].join("; ").replace(
      /\s+/g,
      " ",
    )
      .slice(0, 2000),
    duration: minutes ? `${minutes}m` : "",
    projectId: sessions.find((session) => session.project)?.project,
    entryDate: sessions[0].day,
  });
});
