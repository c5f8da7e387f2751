// The tape measurements. Each field changes one value of the scene's record in place, so the rest stays as it was typed.

import { h } from "../kit.js";
import { CORNERS } from "./scenes-canvas.js";
import { boxCorners, rounded, shapeKey } from "./scenes-geometry.js";

const CM = 100;
const XYZ = ["Right", "Up", "Toward you"];
const XY = ["x", "y"];

/** A row of numbers that are one value. With `optional`, an empty row takes the value away. */
function numbers(editor, owner, key, legend, labels, { scale = 1, optional = false, onCommit } = {}) {
  let before = owner[key];
  const inputs = labels.map((label, i) => {
    const value = owner[key]?.[i];
    const shown = value == null ? "" : rounded(value * scale, 6);
    return h("input", { type: "number", step: "any", value: shown, "aria-label": `${legend}: ${label}` });
  });
  const read = (input) => (input.value === "" ? null : rounded(input.valueAsNumber / scale, 9));
  inputs.forEach((input, i) => {
    input.addEventListener("input", () => {
      if (optional && inputs.every((each) => each.value === "")) delete owner[key];
      else owner[key] = (owner[key] ?? labels.map(() => null)).with(i, read(input));
      if (onCommit && owner[key].every((value) => value > 0)) {
        if (before.every((value) => value > 0)) onCommit(before, owner[key]);
        before = owner[key];
      }
      editor.typed();
    });
  });
  return row(legend, labels, inputs);
}

/** A row of numbers that are a value each, and may be left out. */
function singles(editor, owner, legend, labelsByKey, placeholder = "") {
  const inputs = Object.entries(labelsByKey).map(([key, label]) => {
    const input = h("input", { type: "number", step: "any", value: owner[key] ?? "", placeholder, "aria-label": `${legend}: ${label}` });
    input.addEventListener("input", () => {
      if (input.value === "") delete owner[key];
      else owner[key] = input.valueAsNumber;
      editor.typed();
    });
    return input;
  });
  return row(legend, Object.values(labelsByKey), inputs);
}

const row = (legend, labels, inputs) =>
  h("fieldset", { className: "scene-row" }, h("legend", {}, legend), ...inputs.map((input, i) => h("label", {}, h("span", {}, labels[i]), input)));

const turns = (editor, owner, whose) => singles(editor, owner, `${whose} angles (°)`, { turn_deg: "Turn", tilt_deg: "Tilt", roll_deg: "Roll" }, "0");

function named(editor, owner, label) {
  const input = h("input", { type: "text", value: owner.name, maxLength: 200, "data-field": label });
  input.addEventListener("input", () => {
    owner.name = input.value;
    editor.typed();
  });
  return h("label", {}, h("span", {}, label), input);
}

export function cameraForm(editor) {
  const { camera } = editor.scene;
  const mirrored = h("input", { type: "checkbox" });
  mirrored.checked = Boolean(camera.mirrored);
  mirrored.addEventListener("change", () => {
    camera.mirrored = mirrored.checked;
    editor.typed();
  });
  return [
    numbers(editor, camera, "position_m", "Lens (cm)", XYZ, { scale: CM }),
    turns(editor, camera, "Camera"),
    singles(editor, camera, "Field of view (°)", { fov_deg: "Across the longer side" }),
    h("label", { className: "scene-check" }, mirrored, "Its picture shows writing backwards"),
  ];
}

export function surfaceForm(editor) {
  const { surface, photo } = editor;
  const kind = h("select", {}, ...["poster", "shelf", "screen"].map((name) => h("option", { value: name }, name[0].toUpperCase() + name.slice(1))));
  kind.value = surface.kind ?? "poster";
  const screen = h(
    "div",
    { className: "scene-fields" },
    numbers(editor, surface, "pixels", "Pixels", ["Width", "Height"], { optional: true }),
    numbers(editor, surface, "desktop_px", "Top left on the desktop (px)", XY, { optional: true }),
  );
  const showScreen = () => (screen.hidden = !(surface.kind === "screen" || surface.pixels));
  showScreen();
  kind.addEventListener("change", () => {
    surface.kind = kind.value;
    showScreen();
    editor.typed();
  });
  // People draw first and measure later, and what they drew has to stay on its place in the photo.
  const onCommit = photo && ((before, after) => editor.stretchRegions(after.map((side, i) => side / before[i])));
  return [
    h("div", { className: "scene-row" }, named(editor, surface, "Surface name"), h("label", {}, h("span", {}, "Kind"), kind)),
    numbers(editor, surface, "size_m", "Size (cm)", ["Width", "Height"], { scale: CM, onCommit }),
    numbers(editor, surface, "centre_m", "Centre (cm)", XYZ, { scale: CM }),
    turns(editor, surface, "Surface"),
    numbers(editor, surface, "grid", "Grid", ["Columns", "Rows"], { optional: true }),
    screen,
  ];
}

export function cornersForm(editor) {
  const { surface, photo } = editor;
  const corners = surface.picture_corners_px ?? boxCorners([0, 0, ...photo.size]);
  const adopting = { typed: () => ((surface.picture_corners_px = corners), editor.typed()) };
  return CORNERS.map((name, i) => numbers(adopting, corners, i, `${name} (px)`, XY));
}

export function regionForm(editor) {
  const { region } = editor;
  const key = shapeKey(region);
  const [unit, scale] = key.endsWith("_m") ? ["cm", CM] : ["px", 1];
  const name = named(editor, region, "Region name");
  if (key.startsWith("box")) return [name, numbers(editor, region, key, `Box (${unit})`, ["Left", "Top", "Right", "Bottom"], { scale })];
  const points = region[key];
  const change = (text, attributes, edit) => {
    const button = h("button", { type: "button", "data-field": text, ...attributes }, text);
    button.addEventListener("click", () => (edit(), editor.changed()));
    return button;
  };
  return [
    name,
    h("div", { className: "scene-fields scene-scroll" }, ...points.map((_, i) => numbers(editor, points, i, `Point ${i + 1} (${unit})`, XY, { scale }))),
    h(
      "div",
      { className: "scene-buttons" },
      change("Add a point", {}, () => points.push(points[0].map((value, i) => rounded((value + points.at(-1)[i]) / 2, 4)))),
      change("Remove the last point", points.length > 3 ? {} : { disabled: true }, () => points.pop()),
    ),
  ];
}
