// Between a surface's own metres and the picture that it is drawn on. A point is [x, y].

export const boxCorners = ([left, top, right, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom]];
export const boxOf = ([x0, y0], [x1, y1]) => [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
export const middleOf = (points) => [0, 1].map((axis) => points.reduce((sum, p) => sum + p[axis], 0) / points.length);
export const rounded = (value, digits) => Number(value.toFixed(digits));
export const clamped = (value, low, high) => Math.min(Math.max(value, low), high);

const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** The homography from a surface of this size to its four corners in a picture, and back. */
export function mapping([width, height], corners) {
  const [p0, p1, p2, p3] = corners.map((corner) => [...corner, 1]);
  // Weigh three corners so that p1 + p3 - p0 lands on the fourth.
  const volume = (a, b, c) => cross(a, b).reduce((sum, value, i) => sum + value * c[i], 0);
  const [w0, w1, w3] = [volume(p1, p2, p3), volume(p0, p2, p3), volume(p0, p1, p2)];
  const origin = p0.map((value) => value * w0);
  const across = p1.map((value, i) => (value * w1 - origin[i]) / width);
  const down = p3.map((value, i) => (value * w3 - origin[i]) / height);
  const through = (rows) => ([x, y]) => {
    const [u, v, w] = rows.map((row) => row[0] * x + row[1] * y + row[2]);
    return [u / w, v / w];
  };
  return {
    toPicture: through([0, 1, 2].map((i) => [across[i], down[i], origin[i]])),
    toSurface: through([cross(down, origin), cross(origin, across), cross(across, down)]),
  };
}

export const isClockwise = (corners) =>
  corners.every(([x0, y0], i) => {
    const [[x1, y1], [x2, y2]] = [corners[(i + 1) % 4], corners[(i + 2) % 4]];
    return (x1 - x0) * (y2 - y1) - (y1 - y0) * (x2 - x1) > 0;
  });

/** Corners that were clicked in any order, clockwise from the top left. */
export function inOrder(corners) {
  const [x, y] = middleOf(corners);
  const around = corners.toSorted((a, b) => Math.atan2(a[1] - y, a[0] - x) - Math.atan2(b[1] - y, b[0] - x));
  const first = around.indexOf(around.toSorted((a, b) => a[0] + a[1] - b[0] - b[1])[0]);
  return around.map((_, i) => around[(first + i) % 4]);
}

/** Which of box_m, box_px, polygon_m and polygon_px a region has. Editing keeps it. */
export const shapeKey = (region) => Object.keys(region).find((key) => /^(box|polygon)_/.test(key));

const metresPerUnit = (key, { size_m, pixels }) => size_m.map((side, i) => (key.endsWith("_px") ? side / pixels?.[i] : 1));

export function outlineOf(region, surface) {
  const key = shapeKey(region);
  const scale = metresPerUnit(key, surface);
  return (key.startsWith("box") ? boxCorners(region[key]) : region[key]).map(([x, y]) => [x * scale[0], y * scale[1]]);
}

export function setOutline(region, surface, outline) {
  const key = shapeKey(region);
  const scale = metresPerUnit(key, surface);
  const points = outline.map((point) => point.map((value, i) => rounded(value / scale[i], key.endsWith("_px") ? 1 : 4)));
  region[key] = key.startsWith("box") ? boxOf(points[0], points[2]) : points;
}

/** An outline moved as a whole, but not off the surface. */
export function shifted(outline, step, size) {
  const allowed = step.map((value, i) => {
    const values = outline.map((point) => point[i]);
    return clamped(value, Math.min(-Math.min(...values), 0), Math.max(size[i] - Math.max(...values), 0));
  });
  return outline.map(([x, y]) => [x + allowed[0], y + allowed[1]]);
}
