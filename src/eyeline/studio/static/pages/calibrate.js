import { follow, fullScreen, showCheck } from "../dots.js";
import { api, button, empty, field, h, heading, problem } from "../kit.js";

export default async function (page, signal) {
  const trouble = problem(), list = h("div"), told = h("p", { className: "success", role: "status", hidden: true });
  const name = h("input", { maxLength: 60, placeholder: "For example: me at the desk" });
  const path = (profile) => `profiles/${encodeURIComponent(profile)}`;
  let profiles = [];

  const act = (work) => trouble.guard(async (profile) => {
    told.hidden = true;
    if (!profile) throw new Error("Give the profile a name first.");
    try {
      const message = await work(profile);
      if (message) Object.assign(told, { hidden: false, textContent: message });
    } finally {
      await refresh();
    }
  });

  const enrol = act(async (profile) => {
    await fullScreen(signal, (cover, ended) => follow(cover, ended, `${path(profile)}/enrol`));
    await api("PATCH", "live", { profile });
    return `${profile} is enrolled, and Live now uses it.`;
  });

  const dots = (calibrates) => act((profile) => fullScreen(signal, async (cover, ended) => {
    for (let again = calibrates; ; again = true) {
      if (again) await follow(cover, ended, `${path(profile)}/calibrate`);
      const result = await follow(cover, ended, `${path(profile)}/check`);
      if (await showCheck(cover, result, ["Done", "Calibrate again"]) === "Done") {
        return `${profile} missed by ${Math.round(result.median_px)} px (${result.median_deg.toFixed(1)}°) on five new points.`;
      }
    }
  }));

  const remove = act(async (profile) => {
    if (confirm(`Delete the profile ${profile}?`)) await api("DELETE", path(profile));
  });

  function row({ name, is_readable, is_enrolled, accuracy }) {
    const screen = !accuracy ? "Not calibrated" : accuracy.median_px == null ? "Calibrated" : `${Math.round(accuracy.median_px)} px, ${accuracy.median_deg.toFixed(1)}°`;
    const named = (label, action) => Object.assign(button(label, () => action(name)), { ariaLabel: `${label} ${name}` });
    return h("tr", {}, h("th", { className: "text", scope: "row" }, name),
      h("td", { className: "text" }, !is_readable ? "Cannot be read" : is_enrolled ? "Enrolled" : "Not enrolled"), h("td", { className: "text" }, screen),
      h("td", {}, h("div", { className: "row end" }, named("Enrol", enrol), named("Calibrate", dots(true)), accuracy && named("Check", dots(false)),
        h("a", { className: "button", href: `api/${path(name)}`, ariaLabel: `Download ${name}` }, "Download"), named("Delete", remove))));
  }

  async function refresh() {
    profiles = await api("GET", "profiles");
    const head = ["Name", "For calls", "On the screen", ""].map((title) => h("th", { className: "text", scope: "col" }, title));
    list.replaceChildren(profiles.length
      ? h("div", { className: "scroll" }, h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, profiles.map(row))))
      : empty("No profiles yet", "Make one for each person and screen."));
  }

  const fresh = (action, has) => () => {
    const typed = name.value.trim(), old = profiles.find((each) => each.name.toLowerCase() === typed.toLowerCase());
    if (!old || !has(old) || confirm(`${old.name} already has this. Replace it?`)) action(old?.name ?? typed);
  };
  const way = (title, text, start) => h("div", { className: "stack" }, h("h3", {}, title), h("p", { className: "note" }, text), start);
  page.append(
    heading("Calibrate", "Everyone's eyes differ by a few degrees. A profile holds yours, and no picture of you."), trouble, told,
    h("section", { className: "stack" }, h("h2", {}, "New profile"), field("Name", name), h("div", { className: "grid" },
      way("For calls, in 12 seconds", "Look at the lens from the first beep, and where your partner's window will be from the second.",
        button("Enrol", fresh(enrol, (old) => old.is_enrolled), "primary")),
      way("For the point on the screen, in 40 seconds", "Look at each dot until it moves. Five more then show how well it worked. Escape stops it.",
        button("Calibrate", fresh(dots(true), (old) => old.accuracy), "primary")))),
    h("section", {}, h("h2", {}, "Profiles"), list));
  await refresh();
}
