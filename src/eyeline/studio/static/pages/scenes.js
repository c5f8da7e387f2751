// Scenes: choose a template or a saved scene, and then edit it.

import { empty, h, heading, problem } from "../kit.js";
import { ask, button, call, savedPath } from "./scenes-common.js";
import { Editor } from "./scenes-editor.js";

let editor = null; // outlives the page, so a visit to another one loses no work
addEventListener("beforeunload", (event) => editor?.isEdited && event.preventDefault());
addEventListener("keydown", (event) => editor?.root.isConnected && editor.onKey(event));

export const styled = true;

const titled = (name) => name[0].toUpperCase() + name.slice(1).replace("-", " ");

export default async function scenes(root) {
  const [trouble, view] = [problem(), h("div", { className: "scene-view" })];
  const reported = trouble.guard;
  root.append(heading("Scenes", "Say where the camera, screens and shelves are, and name the regions that people look at."), trouble, view);

  function edit() {
    editor.onClose = reported(list);
    view.replaceChildren(editor.root);
    editor.root.querySelector("button").focus();
  }

  const opener = (label, path, name) =>
    button(label, reported(async () => {
      const { scene, revision } = await call("GET", path);
      editor = new Editor(scene, name, revision && { name, revision });
      edit();
    }));

  const remover = (name) =>
    button("Delete", reported(async () => {
      if (!(await ask(`Delete “${name}”, and the photos that were added to it here?`, "Delete it"))) return;
      await call("DELETE", savedPath(name));
      await list();
    }), { className: "danger", "aria-label": `Delete ${name}` });

  async function list() {
    editor = null;
    const { templates, saved } = await call("GET", "");
    const rows = saved.map((name) => h("li", {}, opener(name, savedPath(name), name), remover(name)));
    view.replaceChildren(
      h(
        "div",
        { className: "scene-start" },
        h("section", { className: "scene-fields" }, h("h2", {}, "Start from a template"), h("div", { className: "scene-templates" }, ...templates.map((name) => opener(titled(name), `/templates/${name}`, name)))),
        h("section", { className: "scene-fields" }, h("h2", {}, "Your scenes"), rows.length ? h("ul", { className: "scene-saved" }, ...rows) : empty("None yet", "The scenes that you save appear here.")),
      ),
    );
  }

  await (editor ? edit() : reported(list)());
}
