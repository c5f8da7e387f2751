import { fullScreen } from "../dots.js";
import { api, button, empty, h, heading, problem } from "../kit.js";
import { sit } from "./study-sitting.js";

export const styled = true;

export default async function (page, signal) {
  const trouble = problem(), list = h("div"), told = h("p", { className: "success", role: "status", hidden: true });
  const act = (work) => trouble.guard(async () => {
    told.hidden = true;
    try {
      const message = await work();
      if (message) Object.assign(told, { hidden: false, textContent: message });
    } finally {
      await refresh();
    }
  });

  function card(study) {
    const path = `studies/${encodeURIComponent(study.name)}`;
    const tracker = h("select", { ariaLabel: "Gaze is recorded by" },
      h("option", { value: "webcam" }, "The camera of the Live page"), h("option", { value: "other" }, "Another tracker"));
    tracker.value = localStorage.getItem(path) ?? "webcam";
    tracker.onchange = () => localStorage.setItem(path, tracker.value);
    const start = (code) => act(() => fullScreen(signal, (cover, ended) => sit(cover, ended, { study, path, code, tracker: tracker.value })));
    const withdraw = (code) => act(async () => {
      if (!confirm(`Erase all the records of ${code}?`)) return;
      await api("DELETE", `${path}/${code}`);
      return `The records of ${code} are erased.`;
    });
    const named = (label, code, action) => Object.assign(button(label, action(code)), { ariaLabel: `${label} ${code}` });
    const row = ({ code, done, total }) => h("tr", {}, h("th", { className: "text", scope: "row" }, code),
      h("td", { className: "text" }, !total ? "Cannot be read" : done < total ? `${done} of ${total} trials` : "Finished"),
      h("td", {}, h("div", { className: "row end" }, done < total && !study.error && named("Continue", code, start), named("Withdraw", code, withdraw))));
    return h("section", { className: "stack" }, h("h2", {}, study.title ?? study.name),
      study.error ? problem().show(study.error) : h("div", { className: "row" },
        button("New participant", start(), "primary"), h("span", { className: "note" }, "Gaze is recorded by"), tracker),
      study.participants.length ? h("table", {}, h("tbody", {}, study.participants.map(row))) : h("p", { className: "note" }, "Nobody has taken part yet."));
  }

  async function refresh() {
    const studies = await api("GET", "studies");
    list.replaceChildren(...studies.length ? studies.map(card) : [h("section", {}, empty("No studies yet",
      "Make one with ", h("code", {}, "eyeline study new FACES DIR"), ", and open it with ", h("code", {}, "eyeline study run DIR"), "."))]);
  }

  page.append(heading("Study", "Where do people look when they recognise a face? Each trial is saved as it ends, and Escape pauses."), trouble, told, list);
  await refresh();
}
