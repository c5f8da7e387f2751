// One surface on its photo, or square on if it has none, with handles for the pointer and the arrow keys.

import {
  boxCorners, boxOf, clamped, inOrder, isClockwise, mapping, middleOf, outlineOf, rounded, setOutline, shapeKey, shifted,
} from "./scenes-geometry.js";

const FLAT_PX = 1000;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const CORNERS = ["Top left", "Top right", "Bottom right", "Bottom left"];

function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** `editor` has the state (scene, surface, region, photo, tool) and hears of changes. */
export function canvas(editor) {
  const [backdrop, shapes] = [svg("image"), svg("g")];
  const root = svg("svg", { class: "scene-canvas", role: "group", "aria-label": "The surface and its regions" }, backdrop, shapes);
  let map, size, corners, drag, hover;
  let sketch = [];

  const unit = () => 1 / (root.getScreenCTM()?.a || 1); // the picture's pixels in one of the screen's
  const pointOf = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(root.getScreenCTM().inverse());
    return [x, y];
  };
  const onSurface = (point) => map.toSurface(point).map((value, i) => rounded(clamped(value, 0, editor.surface.size_m[i]), 4));
  const polygon = (points, attributes) => svg("polygon", { points: points.join(" "), ...attributes });
  const focusable = (key, label) => ({ "data-key": key, tabindex: 0, role: "button", "aria-label": `${label}; arrow keys move it` });
  const handle = ([cx, cy], key, label, kind) => svg("circle", { cx, cy, r: 7 * unit(), class: `handle ${kind}`, ...focusable(key, label) });
  const caption = (points, text) => {
    const [x, y] = middleOf(points);
    return svg("text", { x, y, "font-size": 13 * unit(), "stroke-width": 3 * unit() }, text);
  };

  function draw() {
    const { scene, surface, region, photo, tool } = editor;
    const focused = root.contains(document.activeElement) && document.activeElement.dataset.key;
    size = photo?.size ?? surface.size_m.map((side) => (side / Math.max(...surface.size_m)) * FLAT_PX);
    corners = (photo && surface.picture_corners_px) || boxCorners([0, 0, ...size]);
    const isDrawable = surface.size_m.every((side) => side > 0) && isClockwise(corners);
    map = isDrawable ? mapping(surface.size_m, corners) : null;
    if (!size.every((side) => side > 0)) return shapes.replaceChildren();
    const margin = Math.max(...size) / 50;
    root.setAttribute("viewBox", [-margin, -margin, size[0] + 2 * margin, size[1] + 2 * margin].join(" "));
    root.dataset.tool = tool;
    backdrop.setAttribute("width", photo ? size[0] : 0);
    backdrop.setAttribute("height", photo ? size[1] : 0);
    if (photo && backdrop.getAttribute("href") !== photo.url) backdrop.setAttribute("href", photo.url);

    const parts = [];
    scene.surface.forEach((other, index) => {
      const points = photo && other !== surface && other.picture === surface.picture && other.picture_corners_px;
      if (points) parts.push(polygon(points, { class: "other", "data-key": `surface:${index}` }), caption(points, other.name));
    });
    if (tool !== "corners") {
      parts.push(polygon(corners, { class: photo ? "outline" : "outline flat" }));
      if (map) parts.push(grid(), ...regions());
      if (photo && tool === "select") parts.push(...corners.map((at, i) => handle(at, `corner:${i}`, `${CORNERS[i]} corner`, "corner")));
      if (map && region && tool === "select") {
        const points = outlineOf(region, surface).map(map.toPicture);
        if (points.flat().every(Number.isFinite)) parts.push(...points.map((at, i) => handle(at, `point:${i}`, `Point ${i + 1} of ${region.name}`, "point")));
      }
    }
    if (sketch.length) {
      const points = hover ? [...sketch, hover] : sketch;
      const shown = tool === "box" ? boxCorners(boxOf(onSurface(points[0]), onSurface(points.at(-1)))).map(map.toPicture) : points;
      parts.push(polygon(shown, { class: "sketch" }), ...sketch.map(([cx, cy]) => svg("circle", { cx, cy, r: 4 * unit(), class: "sketch" })));
    }
    shapes.replaceChildren(...parts);
    if (focused) focus(focused);
  }

  const focus = (key) => root.querySelector(`[data-key="${key}"]`)?.focus({ preventScroll: true });

  function grid() {
    const [[width, height], [columns, rows]] = [editor.surface.size_m, editor.surface.grid ?? [1, 1]];
    const inner = (count) => Array.from({ length: clamped(count - 1, 0, 99) }, (_, i) => (i + 1) / count);
    const line = (from, to) => `M${map.toPicture(from)}L${map.toPicture(to)}`;
    const lines = [
      ...inner(columns).map((share) => line([share * width, 0], [share * width, height])),
      ...inner(rows).map((share) => line([0, share * height], [width, share * height])),
    ];
    return svg("path", { class: "cells", d: lines.join("") });
  }

  // The first region has any point that several hold, so it is drawn on top.
  const regions = () =>
    (editor.surface.region ?? []).map((region, index) => {
      const points = outlineOf(region, editor.surface).map(map.toPicture);
      if (!points.flat().every(Number.isFinite)) return "";
      const attributes = { class: region === editor.region ? "area chosen" : "area", ...focusable(`region:${index}`, `Region ${region.name}`) };
      return svg("g", {}, polygon(points, attributes), caption(points, region.name));
    }).reverse();

  /** Take hold of a part. The result moves it, by a step in the picture from where it was taken. */
  function grab(key, from) {
    const [kind, number] = key.split(":");
    const [index, { surface }] = [Number(number), editor];
    const plus = ([x, y], [dx, dy]) => [x + dx, y + dy];
    if (kind === "corner") {
      const before = corners;
      return (step) => {
        const after = before.with(index, plus(before[index], step).map((value, i) => rounded(clamped(value, 0, size[i]), 1)));
        if (isClockwise(after) || !isClockwise(before)) surface.picture_corners_px = after;
      };
    }
    const region = kind === "region" ? surface.region[index] : editor.region;
    const outline = outlineOf(region, surface);
    if (kind === "region") {
      const start = from ? map.toSurface(from) : middleOf(outline);
      return (step) => {
        const end = map.toSurface(plus(map.toPicture(start), step));
        setOutline(region, surface, shifted(outline, [end[0] - start[0], end[1] - start[1]], surface.size_m));
      };
    }
    return (step) => {
      const point = onSurface(plus(map.toPicture(outline[index]), step));
      const isBox = shapeKey(region).startsWith("box");
      setOutline(region, surface, isBox ? boxCorners(boxOf(point, outline[(index + 2) % 4])) : outline.with(index, point));
    };
  }

  const isNear = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) < 8 * unit();

  function finish() {
    const [points, { tool }] = [sketch, editor];
    if (tool === "polygon" && points.length < 3) return;
    sketch = [];
    if (tool === "corners") editor.setCorners(inOrder(points).map((point) => point.map((value) => rounded(value, 1))));
    else if (tool === "polygon") editor.addRegion({ polygon_m: points.map(onSurface) });
    else {
      const box = boxOf(...points.map(onSurface));
      if (!isNear(...points) && box[0] < box[2] && box[1] < box[3]) editor.addRegion({ box_m: box });
    }
    draw();
  }

  root.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    const [point, key, { tool }] = [pointOf(event), event.target.dataset.key, editor];
    event.preventDefault();
    document.activeElement?.blur(); // a field that was being typed in is done
    root.setPointerCapture(event.pointerId);
    hover = null;
    if (tool === "select") {
      const [kind, index] = key?.split(":") ?? [];
      if (kind === "surface") return editor.choose(editor.scene.surface[index]);
      if (kind !== "point" && kind !== "corner") editor.choose(editor.surface, kind && editor.surface.region[index]);
      drag = key && { from: point, move: grab(key, point) };
      return key && focus(key);
    }
    if (tool !== "corners" && !map) return;
    // A double click ends a polygon, as does a click on its first point.
    if (tool === "polygon" && sketch.length && (isNear(point, sketch[0]) || isNear(point, sketch.at(-1)))) return finish();
    sketch.push(point.map((value, i) => clamped(value, 0, size[i])));
    return tool === "corners" && sketch.length === 4 ? finish() : draw();
  });
  root.addEventListener("pointermove", (event) => {
    hover = pointOf(event);
    if (drag) {
      drag.move([hover[0] - drag.from[0], hover[1] - drag.from[1]]);
      drag.hasMoved = true;
    }
    if (drag || sketch.length) draw();
  });
  for (const type of ["pointerup", "pointercancel"]) {
    root.addEventListener(type, (event) => {
      if (drag?.hasMoved) editor.changed();
      drag = null;
      if (editor.tool !== "box" || !sketch.length) return;
      sketch.push(type === "pointerup" ? pointOf(event) : sketch[0]);
      finish();
    });
  }
  root.addEventListener("keydown", (event) => {
    const { key } = event.target.dataset;
    if (!key) return;
    const region = key.startsWith("region") ? editor.surface.region[key.split(":")[1]] : editor.region;
    if (ARROWS[event.key]) {
      grab(key)(ARROWS[event.key].map((step) => step * unit() * (event.shiftKey ? 10 : 1)));
      editor.region = region;
      editor.changed();
    } else if (["Enter", " "].includes(event.key)) editor.choose(editor.surface, region);
    else if (["Delete", "Backspace"].includes(event.key) && !key.startsWith("corner")) editor.removeRegion(region);
    else return;
    event.preventDefault();
  });
  new ResizeObserver(() => root.isConnected && editor.surface && draw()).observe(root);

  return { root, draw, focus, finish: () => editor.tool === "polygon" && finish(), abandon: () => (sketch = []) };
}
