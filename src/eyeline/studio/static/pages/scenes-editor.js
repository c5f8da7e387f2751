// One open scene: its drawing, its forms, its plan, and its file.

import { h } from "../kit.js";
import { canvas } from "./scenes-canvas.js";
import { ask, button, call, savedPath } from "./scenes-common.js";
import { cameraForm, cornersForm, regionForm, surfaceForm } from "./scenes-forms.js";
import { boxCorners, isClockwise, rounded } from "./scenes-geometry.js";

const CHECK_AFTER_MS = 250;
const MAX_UNDO = 100;
const TOOLS = {
  select: ["Select", "Drag a region or a handle. The arrow keys move the one in focus, and Shift makes them faster."],
  corners: ["Corners", "Click the surface’s four corners in the photo."],
  box: ["Box", "Drag across the region."],
  polygon: ["Polygon", "Click each point, and then the first one again, or press Enter."],
};

function freeName(stem, parts) {
  let number = parts.length + 1;
  while (parts.some(({ name }) => name === `${stem} ${number}`)) number += 1;
  return `${stem} ${number}`;
}

export class Editor {
  tool = "select";
  #photos = new Map();
  #undo = [];
  #checks = 0;

  /** `file` is the name and revision that it was opened from, if it was. */
  constructor(scene, name, file) {
    Object.assign(this, { scene, file, surface: scene.surface[0] });
    this.kept = this.last = JSON.stringify(scene);
    this.canvas = canvas(this);
    this.#build(name);
    this.choose(this.surface);
    this.#check();
  }

  get isEdited() {
    return JSON.stringify(this.scene) !== this.kept;
  }

  #build(name) {
    const chooser = h("input", { type: "file", accept: "image/*,.heic,.heif", hidden: true });
    chooser.addEventListener("change", () => this.#addPhoto(chooser.files[0]).finally(() => (chooser.value = "")));
    this.name = h("input", { type: "text", value: name, maxLength: 60 });
    this.name.addEventListener("keydown", (event) => event.key === "Enter" && this.#save());
    this.status = h("span", { className: "scene-note", role: "status" });
    this.problem = h("p", { className: "problem scene-problem", role: "alert", hidden: true });
    this.hint = h("p", { className: "scene-note" });
    this.plan = h("img", { alt: "The scene from three sides", className: "scene-plan" });
    this.side = h("div", { className: "scene-forms" });
    this.tools = Object.entries(TOOLS).map(([tool, [label]]) => button(label, () => this.use(tool), { "data-tool": tool }));
    this.undo = button("Undo", () => this.#back());
    this.pick = button("Add a photo", () => chooser.click());
    this.download = button("Download", () => h("a", { href: `/api/scenes${savedPath(this.file.name)}/file`, download: "" }).click());
    const stage = h(
      "section",
      { className: "scene-stage" },
      h("div", { className: "scene-bar" }, h("div", { className: "scene-tools", role: "group", "aria-label": "Tool" }, ...this.tools), h("span", { className: "scene-gap" }), this.undo, this.pick, chooser),
      this.canvas.root,
      this.hint,
    );
    this.root = h(
      "div",
      { className: "scene-editor" },
      h(
        "div",
        { className: "scene-bar scene-head" },
        button("All scenes", () => this.#close()),
        h("label", {}, h("span", {}, "Scene name"), this.name),
        this.status,
        h("span", { className: "scene-gap" }),
        this.download,
        button("Save", () => this.#save(), { className: "primary" }),
      ),
      stage,
      h("div", { className: "scene-side" }, this.problem, this.side),
      h("section", { className: "scene-drawing" }, h("h2", {}, "Plan"), this.plan),
    );
    this.root.addEventListener("dragover", (event) => (event.preventDefault(), stage.classList.add("over")));
    this.root.addEventListener("dragleave", () => stage.classList.remove("over"));
    this.root.addEventListener("drop", (event) => {
      event.preventDefault();
      stage.classList.remove("over");
      this.#addPhoto(event.dataTransfer.files[0]);
    });
  }

  onKey(event) {
    if (event.target.closest("input, select, dialog")) return;
    if (event.key === "Escape") this.use("select");
    else if (event.key === "Enter" && !event.target.closest("button, a, summary")) this.canvas.finish();
    else if (event.key === "z" && (event.ctrlKey || event.metaKey)) this.#back();
  }

  use(tool) {
    this.tool = tool;
    this.canvas.abandon();
    this.#show();
  }

  choose(surface, region = null) {
    if (surface !== this.surface) this.use("select");
    Object.assign(this, { surface, region });
    const { picture } = surface;
    if (picture && !this.#photos.has(picture)) this.#loadPhoto(picture).then(() => this.choose(this.surface, this.region));
    this.photo = this.#photos.get(picture);
    this.#forms();
    this.#show();
  }

  /** After a change that the forms do not show yet. */
  changed() {
    this.choose(this.surface, this.region);
    this.typed();
  }

  typed() {
    const now = JSON.stringify(this.scene);
    if (now !== this.last) this.#undo = [...this.#undo.slice(-MAX_UNDO), this.last];
    this.last = now;
    this.#show();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.#check(), CHECK_AFTER_MS);
  }

  #back() {
    if (!this.#undo.length) return;
    const index = this.scene.surface.indexOf(this.surface);
    this.scene = JSON.parse((this.last = this.#undo.pop()));
    this.choose(this.scene.surface[index] ?? this.scene.surface[0]);
    this.typed();
  }

  setCorners(corners) {
    if (!isClockwise(corners)) return this.#complain("Those four points are not a surface’s corners: one lies inside the others. Click them again.");
    this.surface.picture_corners_px = corners;
    this.tool = "select";
    this.changed();
  }

  addRegion(shape) {
    const regions = (this.surface.region ??= []);
    regions.push((this.region = { name: freeName("region", regions), ...shape }));
    this.tool = "select";
    this.changed();
    this.side.querySelector('[data-field="Region name"]').select();
  }

  removeRegion(region) {
    this.surface.region = this.surface.region.filter((each) => each !== region);
    this.region = null;
    this.changed();
    this.side.querySelector('[data-field="Add a box"]').focus({ preventScroll: true });
  }

  stretchRegions(scale) {
    const stretched = (values) => values.map((value, i) => rounded(value * scale[i % 2], 9));
    for (const region of this.surface.region ?? []) {
      if (region.box_m) region.box_m = stretched(region.box_m);
      if (region.polygon_m) region.polygon_m = region.polygon_m.map(stretched);
    }
    if (this.region) this.regionFields.replaceChildren(...regionForm(this));
  }

  #addSurface() {
    const { size_m, centre_m, picture } = this.surface;
    const beside = centre_m.with(0, rounded(centre_m[0] + size_m[0], 4));
    const surface = { name: freeName("surface", this.scene.surface), size_m: [...size_m], centre_m: beside };
    if (this.photo) surface.picture = picture;
    this.scene.surface.push(surface);
    this.choose(surface);
    if (this.photo) this.tool = "corners";
    this.typed();
  }

  #removeSurface() {
    this.scene.surface = this.scene.surface.filter((each) => each !== this.surface);
    this.choose(this.scene.surface[0]);
    this.typed();
  }

  #removePhoto() {
    delete this.surface.picture;
    delete this.surface.picture_corners_px;
    this.tool = "select";
    this.changed();
  }

  async #loadPhoto(picture) {
    const image = h("img", { src: `/api/scenes/photo?${new URLSearchParams({ picture })}` });
    const isShown = await new Promise((done) => Object.assign(image, { onload: () => done(true), onerror: () => done(false) }));
    this.#photos.set(picture, isShown ? { url: image.src, size: [image.naturalWidth, image.naturalHeight] } : null);
  }

  async #addPhoto(file) {
    if (!file) return;
    const { surface } = this;
    this.status.textContent = "Reading the photo…";
    try {
      const { picture } = await call("PUT", `/photos?${new URLSearchParams({ name: file.name })}`, file);
      await this.#loadPhoto(picture);
      if (picture !== surface.picture) delete surface.picture_corners_px;
      surface.picture = picture;
      this.choose(surface);
      this.tool = surface.picture_corners_px ? "select" : "corners";
      this.typed();
    } catch (error) {
      this.#show();
      this.#complain(error.message);
    }
  }

  #forms() {
    const { scene, surface, region, photo } = this;
    const active = this.side.contains(document.activeElement) && document.activeElement.dataset.field;
    const card = (title, ...children) => h("section", { className: "scene-fields" }, h("h2", {}, title), ...children.filter(Boolean));
    const buttons = (...children) => h("div", { className: "scene-buttons" }, ...children.filter(Boolean));
    const chips = (parts, chosen, kind, pick) =>
      h("div", { className: "scene-chips scene-scroll" }, ...parts.map((part, i) => {
        const chip = button(part.name, () => pick(part), { "aria-pressed": String(part === chosen), "data-field": `${kind} ${i}` });
        return Object.assign(chip, { namesake: part });
      }));
    const middle = () => [0.3, 0.3, 0.7, 0.7].map((share, i) => rounded(share * surface.size_m[i % 2], 4));
    const corners = photo && h("details", {}, h("summary", {}, "Corners in the photo"), h("div", { className: "scene-fields" }, ...cornersForm(this)));
    if (corners) corners.open = this.side.querySelector("details")?.open;
    this.regionFields = h("div", { className: "scene-fields" }, ...(region ? regionForm(this) : []));
    this.side.replaceChildren(
      card(
        "Regions",
        surface.region?.length ? chips(surface.region, region, "region", (part) => this.choose(surface, part)) : h("p", { className: "scene-note" }, "None yet. Draw one, or add one and type its place."),
        region && this.regionFields,
        buttons(
          button("Add a box", () => this.addRegion({ box_m: middle() })),
          button("Add a polygon", () => this.addRegion({ polygon_m: boxCorners(middle()) })),
          region && button("Delete region", () => this.removeRegion(region), { className: "danger" }),
        ),
      ),
      card(
        "Surfaces",
        chips(scene.surface, surface, "surface", (part) => this.choose(part)),
        ...surfaceForm(this),
        corners,
        buttons(
          button("Add a surface", () => this.#addSurface()),
          photo && button("Download photo", () => h("a", { href: photo.url, download: surface.picture }).click()),
          surface.picture && button("Remove photo", () => this.#removePhoto()),
          scene.surface.length > 1 && button("Delete surface", () => this.#removeSurface(), { className: "danger" }),
        ),
      ),
      card("Camera", h("p", { className: "scene-note" }, "Face the surfaces, and measure the lens and their centres from any one point."), ...cameraForm(this)),
    );
    if (active) (this.side.querySelector(`[data-field="${active}"]:enabled`) ?? this.side.querySelector("button")).focus({ preventScroll: true });
  }

  #show() {
    const { photo, surface, tool, isEdited } = this;
    for (const each of this.tools) {
      each.setAttribute("aria-pressed", each.dataset.tool === tool);
      each.disabled = each.dataset.tool === "corners" && !photo;
    }
    for (const chip of this.side.querySelectorAll(".scene-chips button")) chip.textContent = chip.namesake.name || "(no name)";
    this.pick.textContent = surface.picture ? "Change photo" : "Add a photo";
    this.undo.disabled = !this.#undo.length;
    this.download.disabled = !this.file || isEdited;
    this.download.title = this.download.disabled ? "Save it first" : "";
    this.status.textContent = !this.file ? "Not saved yet" : isEdited ? "Unsaved changes" : "Saved";
    const aside = photo === null ? ` The photo ${surface.picture} is kept, but only one in the scenes’ folder can be shown.` : photo ? "" : " Drop a photo here to draw on it.";
    this.hint.textContent = TOOLS[tool][1] + aside;
    this.canvas.draw();
  }

  #complain(message) {
    this.problem.hidden = !message;
    this.complainedOf = this.last; // a check of this very state must not wipe it
    // The validator puts the names of fields between backticks.
    this.problem.replaceChildren(...message.split("`").map((text, i) => (i % 2 ? h("code", {}, text) : text)));
  }

  #checkCorners() {
    const twisted = this.scene.surface.find(({ picture_corners_px: corners }) => corners && !isClockwise(corners));
    if (twisted) throw new Error(`The corners of “${twisted.name}” should run clockwise from its top left.`);
  }

  async #check() {
    const turn = ++this.#checks;
    try {
      this.#checkCorners();
      const { png } = await call("POST", "/plan", this.scene);
      if (turn !== this.#checks) return;
      this.plan.src = `data:image/png;base64,${png}`;
      if (this.plan.classList.contains("stale") || this.complainedOf !== this.last) this.#complain("");
      this.plan.classList.remove("stale");
    } catch (error) {
      if (turn !== this.#checks) return;
      this.plan.classList.add("stale");
      this.#complain(error.message);
    }
  }

  async #save(replaces) {
    const [name, sent] = [this.name.value.trim(), JSON.stringify(this.scene)];
    const isOwn = name === this.file?.name;
    try {
      if (!name) throw new Error("Give the scene a name.");
      this.#checkCorners();
      const body = { scene: this.scene, replaces: replaces ?? (isOwn ? this.file.revision : null) };
      const { saved, revision } = await call("PUT", savedPath(name), body);
      if (!saved) {
        const why = isOwn ? `“${name}” has changed on disk since you opened it.` : `There is already a scene named “${name}”.`;
        return (await ask(why, "Replace it")) ? this.#save(revision) : this.name.focus();
      }
      Object.assign(this, { file: { name, revision }, kept: sent });
      this.#complain("");
      this.#show();
    } catch (error) {
      this.#complain(error.message);
      this.problem.scrollIntoView({ block: "nearest" });
    }
  }

  async #close() {
    if (!this.isEdited || (await ask("This scene has changes that are not saved.", "Discard them"))) this.onClose();
  }
}
