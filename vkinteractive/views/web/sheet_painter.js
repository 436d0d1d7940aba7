// Paints the part of a sheet that is in view: cell by cell as SVG when close, pixel by pixel when far.
// `look(place, value)` gives a cell's {text, isPadding} and either a `colour` or the name of a `tint`.
import { channelsOf, inkOn } from "./values.js";

const LEAST_CELL_PIXELS = 12;
const CAPTION_SIZE = 11.5;
const CAPTION_CHARACTER_WIDTH = 0.46;
export const LEAST_TEXT_SCALE = 0.6;

export const showsCells = (sheet, view) => sheet.isSmall || sheet.cell[1] * view.scale >= LEAST_CELL_PIXELS;
export const showsText = (view) => view.scale >= LEAST_TEXT_SCALE;

/** The first and last column in view, and the first and last row. */
export function cellsInView(sheet, { x, y, scale, width, height }) {
  const span = (axis, offset, room) => [axis.nearest(-offset / scale), axis.nearest((room - offset) / scale)];
  return [span(sheet.columns, x, width), span(sheet.rows, y, height)];
}

/** A cell's left, top, width and height on the screen. */
export function cellFrame(sheet, { x, y, scale }, [column, row]) {
  const [width, height] = sheet.cell.map((side) => side * scale);
  return [x + sheet.columns.start(column) * scale, y + sheet.rows.start(row) * scale, width, height];
}

/** A shape for `patch`. */
export function rectShape(frame, attributes) {
  const [x, y, width, height] = frame.map((length) => length.toFixed(1));
  return ["rect", { x, y, width, height, ...attributes }];
}

function textShape(x, y, size, attributes, text) {
  return ["text", { x: x.toFixed(1), y: y.toFixed(1), "font-size": size.toFixed(1), ...attributes }, text];
}

function rectPath(frame) {
  const [x, y, width, height] = frame.map((length) => length.toFixed(1));
  return `M${x} ${y}h${width}v${height}h-${width}z`;
}

/** The cells in view and their texts. Cells of one colour are one path, since styling an element is what costs. */
export function cellShapes(sheet, view, look, hatch) {
  const [[left, right], [top, bottom]] = cellsInView(sheet, view);
  const [paths, texts] = [new Map(), []];
  let texelFrames = "";
  for (let row = top; row <= bottom; row++) {
    for (let column = left; column <= right; column++) {
      const place = sheet.placeAt(column, row);
      if (!place) continue;
      const { colour, tint, text, isPadding } = look(place, sheet.valueAt(column, row));
      const [x, y, width, height] = cellFrame(sheet, view, [column, row]);
      const paint = tint ? { class: `f-${tint}` } : { fill: isPadding ? `url(#${hatch})` : `rgb(${colour})` };
      const key = paint.class ?? paint.fill;
      if (!paths.has(key)) paths.set(key, { ...paint, d: "" });
      paths.get(key).d += rectPath([x, y, width - 1, height - 1]);
      if (sheet.lanes > 1 && place[3] === 0)
        texelFrames += rectPath([x - 1, y - 1, width * sheet.block[0] + 1, height * sheet.block[1] + 1]);
      if (!text || !showsText(view)) continue;
      const size = Math.min((width * 1.62) / text.length, (sheet.cell[0] < 38 ? 14.5 : 12.3) * view.scale);
      const padding = text === "0" ? "f-muted" : "f-mark";
      const ink = colour ? { fill: inkOn(colour) } : { class: isPadding ? padding : "f-ink" };
      const attributes = { ...ink, "data-place": String(place) };
      texts.push(textShape(x + width / 2 - 0.5, y + height / 2 + size * 0.32, size, attributes, text));
    }
  }
  const shapes = [...paths.values(), { class: "s-faint", d: texelFrames }].map((attributes) => ["path", attributes]);
  return [shapes, texts];
}

/** [unit, the middle of it on the screen] for the units in view of a tile that starts at `start`. */
function unitsInView(axis, start, room, scale) {
  const pitch = axis.unitPitch * scale;
  const first = Math.max(Math.floor(-start / pitch), 0);
  const count = Math.min(Math.ceil((room - start) / pitch), axis.units) - first;
  const middle = (unit) => start + unit * pitch + (axis.block * axis.cell * scale) / 2;
  return Array.from({ length: Math.max(count, 0) }, (_, n) => [first + n, middle(first + n)]);
}

/** A tile's caption and its numbers of columns and rows. They stay in view, on rulers, when the tile runs out. */
function tileLabels(sheet, view, [x, y], caption, size) {
  const { scale } = view;
  const [right, bottom] = [x + sheet.columns.tileSize * scale, y + sheet.rows.tileSize * scale];
  if (right < 30 || bottom < 30) return [];
  const halo = { "stroke-width": 3, "stroke-linejoin": "round", "paint-order": "stroke" };
  const bold = { class: "f-ink s-paper", "font-weight": 600, ...halo };
  if (!showsText(view)) return [textShape(Math.max(x, 4), Math.max(y - 4, 12), size, bold, caption)];
  const rows = unitsInView(sheet.rows, y, view.height, scale).map(([unit, at]) => [unit * (sheet.wrap || 1), at]);
  const [left, top] = [Math.max(x, String(rows.at(-1)?.[0]).length * 5.5 + 5), Math.max(y, caption ? 28 : 14)];
  const ruler = (frame) => rectShape(frame, { class: "f-paper" });
  const number = (anchor) => ({ class: "f-muted", "text-anchor": anchor });
  return [
    left > x + 1 && ruler([0, y - 2, left, bottom - y + 2]),
    top > y + 1 && ruler([x - 2, 0, right - x + 2, top]),
    ...unitsInView(sheet.columns, x, view.width, scale)
      .filter(([, at]) => at > left)
      .map(([unit, at]) => textShape(at, top - 4, 9.5, number("middle"), sheet.wrap ? `+${unit}` : unit)),
    ...rows.filter(([, at]) => at > top).map(([unit, at]) => textShape(left - 4, at + 3, 9.5, number("end"), unit)),
    textShape(left, top - 16, size, bold, caption),
  ].filter(Boolean);
}

export function labelShapes(sheet, view, caption) {
  const { columns, rows } = sheet;
  if (!showsText(view) && (columns.tileSize * view.scale < 50 || rows.tilePitch * view.scale < 40)) return [];
  const [[left, right], [top, bottom]] = cellsInView(sheet, view);
  // Over narrow tiles the captions lose their ", :, :" and then shrink, or each would run into the next.
  const last = sheet.extents[2] - 1;
  const fittingSize = (text) => (columns.tilePitch * view.scale - 6) / (text.length * CAPTION_CHARACTER_WIDTH);
  const isTight = fittingSize(caption(last)) < CAPTION_SIZE;
  const captionOf = (z) => (isTight ? caption(z).replace(", :, :", "") : caption(z));
  const size = Math.min(fittingSize(captionOf(last)), CAPTION_SIZE);
  const shapes = [];
  for (let tileY = rows.split(top)[0]; tileY <= rows.split(bottom)[0]; tileY++) {
    for (let tileX = columns.split(left)[0]; tileX <= columns.split(right)[0]; tileX++) {
      const z = tileY * sheet.across + tileX;
      const corner = cellFrame(sheet, view, [columns.join(tileX, 0, 0), rows.join(tileY, 0, 0)]);
      if (z <= last) shapes.push(...tileLabels(sheet, view, corner, captionOf(z), size));
    }
  }
  return shapes;
}

export function paintPixels(canvas, sheet, view, look) {
  const { width, height, scale } = view;
  Object.assign(canvas, { width, height });
  if (!width || !height) return;
  const style = getComputedStyle(canvas);
  const named = {};
  const colourOf = (name) => (named[name] ??= channelsOf(style.getPropertyValue(`--${name}`).trim()));
  const image = new ImageData(width, height);
  // A tile thinner than a few pixels is widened, or a tensor with one very long axis would vanish.
  const cellAt = (axis, pixel) =>
    axis.size * scale < 6 && Math.abs(pixel - (axis.size * scale) / 2) < 3
      ? axis.nearest(pixel / scale)
      : axis.at(pixel / scale);
  // Where a whole unit is a pixel or two, its first lane stands for it.
  const snapped = (axis, cell) => (cell >= 0 && axis.cell * scale < 1.5 ? cell - (cell % axis.block) : cell);
  const along = (axis, room, offset) =>
    Array.from({ length: room }, (_, pixel) => snapped(axis, cellAt(axis, pixel + 0.5 - offset)));
  const [columns, rows] = [along(sheet.columns, width, view.x), along(sheet.rows, height, view.y)];
  const splitColumns = columns.map((column) => sheet.columns.split(column));
  rows.forEach((row, y) => {
    if (row < 0) return;
    if (row === rows[y - 1]) return void image.data.copyWithin(y * width * 4, (y - 1) * width * 4, y * width * 4);
    const splitRow = sheet.rows.split(row);
    let colour = null;
    for (let x = 0; x < width; x++) {
      if (columns[x] !== columns[x - 1]) {
        const place = columns[x] >= 0 && sheet.placeOf(splitColumns[x], splitRow);
        const shown = place && look(place, sheet.valueAt(columns[x], row, true), true);
        colour = shown && (shown.colour ?? colourOf(shown.isPadding ? "line" : shown.tint));
      }
      if (!colour) continue;
      const at = (y * width + x) * 4;
      [image.data[at], image.data[at + 1], image.data[at + 2], image.data[at + 3]] = [
        colour[0],
        colour[1],
        colour[2],
        255,
      ];
    }
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
}
