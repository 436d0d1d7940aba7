// Finds lanes and elements from the stacking and steps that Python's Layout worked out.
// A place is [x, y, z, lane]. Coordinates are [w, h, c, n].
import { divmod } from "./dom.js";

const isBuffer = (layout) => layout.storage === "buffer";

export function ravel(index, shape) {
  return index.reduce((offset, position, axis) => offset * shape[axis] + position, 0);
}

export function unravel(offset, shape) {
  const index = [];
  for (let axis = shape.length - 1; axis >= 0; axis--) [offset, index[axis]] = divmod(offset, shape[axis]);
  return index;
}

export function coordinatesOf(layout, index) {
  const [w = 0, h = 0, c = 0] = index.toReversed();
  return [w, h, c, ravel(index.slice(0, -3), layout.shape)];
}

export function locate(layout, index) {
  const at = coordinatesOf(layout, index);
  const along = (axes) => axes.reduce((sum, axis) => sum + at[axis] * layout.steps[axis], 0);
  if (isBuffer(layout)) {
    const [texel, lane] = divmod(along(layout.stacking[0]), 4);
    return [texel, 0, 0, lane];
  }
  const [texel, lane] = divmod(at[layout.laneAxis], 4);
  at[layout.laneAxis] = texel;
  return [...layout.stacking.map(along), lane];
}

/** The index of the element in a lane, or null for padding. */
export function indexAt(layout, [x, y, z, lane]) {
  const position = isBuffer(layout) ? [x * 4 + lane, 0, 0] : [x, y, z];
  if (isBuffer(layout) && position[0] >= layout.numel) return null;
  const counts = isBuffer(layout) ? layout.sizes : layout.texelCounts;
  const at = [0, 0, 0, 0];
  layout.stacking.forEach((axes, along) => {
    for (const axis of axes) at[axis] = Math.floor(position[along] / layout.steps[axis]) % counts[axis];
  });
  if (!isBuffer(layout)) {
    at[layout.laneAxis] = at[layout.laneAxis] * 4 + lane;
    if (at[layout.laneAxis] >= layout.sizes[layout.laneAxis]) return null;
  }
  const inner = at.slice(0, Math.min(layout.shape.length, 3)).reverse();
  return layout.shape.length > 3 ? unravel(at[3], layout.shape.slice(0, -3)).concat(inner) : inner;
}

/** Where an element is on the sheet of elements: its column, row and plane. */
export function planePlace(layout, index) {
  const [w, h, c, n] = coordinatesOf(layout, index);
  return [w, h, n * layout.sizes[2] + c, 0];
}

export function planeIndex(layout, [w, h, plane]) {
  return unravel(plane, layout.shape.slice(0, -2)).concat([h, w].slice(Math.max(2 - layout.shape.length, 0)));
}

/** The steps from an index to its lane: [what, the formula, the formula with numbers, the result]. */
export function arithmetic(layout, index) {
  const at = coordinatesOf(layout, index);
  const place = locate(layout, index);
  const inFours = (axis) => !isBuffer(layout) && axis === layout.laneAxis;
  const countName = (axis) => (inFours(axis) ? `⌈${"WHCN"[axis]}/4⌉` : "WHCN"[axis]);
  const sum = (axes) => {
    const terms = axes.map((axis, depth) => {
      const own = (text) => (!inFours(axis) ? text : depth ? `(${text} // 4)` : `${text} // 4`);
      const formula = [own("whcn"[axis]), ...axes.slice(0, depth).map(countName).reverse()].join("·");
      return [formula, own(`${at[axis]}`) + (depth ? `·${layout.steps[axis]}` : "")];
    });
    return [0, 1].map(
      (form) =>
        terms
          .map((term) => term[form])
          .reverse()
          .join(" + ") || "0",
    );
  };
  if (isBuffer(layout)) {
    const offset = place[0] * 4 + place[3];
    return [
      ["offset", ...sum(layout.stacking[0]), offset],
      ["x", "offset // 4", `${offset} // 4`, place[0]],
      ["lane", "offset % 4", `${offset} % 4`, place[3]],
    ];
  }
  return [
    ...layout.stacking.map((axes, along) => ["xyz"[along], ...sum(axes), place[along]]),
    ["lane", `${"whcn"[layout.laneAxis]} % 4`, `${at[layout.laneAxis]} % 4`, place[3]],
  ];
}
