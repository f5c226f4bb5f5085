// Registering the App, choosing a repository, and one's connected account.
import { api } from "./api.js";
import { element, find, load, on } from "./page.js";
import { toast } from "./toasts.js";

// GitHub takes a manifest only as a form that the admin's own browser posts.
on("sent", "#register-app", (_, { detail: { action, manifest } }) => {
  const form = element(
    "form",
    { method: "post", action, hidden: true },
    element("input", { name: "manifest", value: manifest }),
  );
  document.body.append(form);
  form.submit();
});

// The names are only suggestions, so the dialog works on without them.
on("opening", "#new-mapping", async () => {
  const list = find("#unmapped");
  const { repos = [] } = await api("GET", list.dataset.source).catch(() => ({}));
  list.replaceChildren(...repos.map(({ fullName }) => element("option", { value: fullName })));
});

const showAccount = async () =>
  find("#github-account")?.replaceChildren(await load("/settings/github/account").catch(() => ""));
document.addEventListener("refreshed", showAccount);
showAccount();
if (new URLSearchParams(location.search).get("github") === "linked") toast("Your GitHub account is connected");
