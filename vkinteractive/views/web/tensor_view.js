// A tensor's elements beside its texels. Pointing at either lights both.
import { clamp, h, same } from "./dom.js";
import { coordinatesOf, indexAt, locate, planeIndex, planePlace, ravel } from "./layout.js";
import { Sheet } from "./sheet.js";
import { showsText } from "./sheet_painter.js";
import { SheetView } from "./sheet_view.js";
import { shortNumber, valueColour } from "./values.js";

const WRAPPED = "one row, wrapped";
const LANE_ORDERS = { "4,1": "lanes left to right", "1,4": "lanes top to bottom", "2,2": "lanes 0 1 above 2 3" };

export class TensorView {
  /** `hovered` and `clicked` get a spot or null. A spot is {index, place}; its index is null for padding. */
  constructor(mostHeight, { hovered, clicked, fetched }) {
    const side = (name, spotAt) => {
      let last;
      return new SheetView(name, mostHeight, {
        hovered: (place) => {
          if (same(place, last)) return;
          last = place;
          const spot = place && spotAt(place);
          this.light("hovered", spot ? [spot] : []);
          hovered(spot);
        },
        clicked: (place) => clicked?.(place && spotAt(place)),
        moved: () => this.follow(this[name], spotAt),
        fetched,
      });
    };
    this.elements = side("elements", (place) => this.spotOf(planeIndex(this.layout, place)));
    this.texels = side("texels", (place) => ({ index: indexAt(this.layout, place), place }));
    this.sides = [this.elements, this.texels];
    this.element = h(
      "div.sides",
      {},
      this.sides.map((view) => view.element),
    );
  }

  /** `data` is the answer to "tensor", and `fetch(side, ...window)` asks for more of its values. */
  show(data, fetch) {
    const { layout, summary, windows } = data;
    Object.assign(this, { layout, name: data.name ?? "t", span: summary && [summary.low, summary.high] });
    const content = (side) => ({
      sheet: this.sheetOf(layout.sheets[side], windows[side] ?? []),
      fetch: windows[side] && ((...window) => fetch(side, ...window)),
    });
    const of = data.name ? ` of ${data.name}` : "";
    this.elements.show({
      ...content("elements"),
      title: `Elements${of}`,
      hint: layout.sheets.elements.wrap ? WRAPPED : "w across, h down",
      caption: (plane) =>
        layout.shape.length > 2 ? `[${planeIndex(layout, [0, 0, plane]).slice(0, -2).join(", ")}, :, :]` : "",
      look: (place, value, roughly) => this.look(this.span ? [] : planeIndex(layout, place), value, roughly),
    });
    this.texels.show({
      ...content("texels"),
      title: `Texels${of}`,
      hint: `${layout.storage === "buffer" || layout.sheets.texels.wrap ? WRAPPED : "x across, y down"}; ${LANE_ORDERS[layout.sheets.texels.block]}`,
      caption: (z) => (layout.storage === "texture3d" ? `z = ${z}` : ""),
      look: (place, value, roughly) => {
        const index = indexAt(layout, place);
        // A saved page has no texels for another layout, but it has the elements.
        if (index && this.span && !windows.texels) value = this.elementValue(index, roughly);
        return this.look(index, value, roughly);
      },
    });
    // Each side gets the width that brings both to about one scale.
    const [left, right] = this.sides.map(({ sheet, view }) =>
      sheet.isSmall ? Math.sqrt(view.size[0] * view.size[1]) : view.size[0] / view.size[1],
    );
    const share =
      this.elements.sheet.isSmall === this.texels.sheet.isSmall ? clamp(left / (left + right), 0.38, 0.62) : 0.5;
    this.element.style.setProperty("--columns", `minmax(0, ${share}fr) minmax(0, ${1 - share}fr)`);
    this.light(
      "nan",
      (summary?.nan_indices ?? []).map((index) => this.spotOf(index)),
    );
    this.repaint();
  }

  /** Cells narrow to fit short whole numbers, which lets a small tensor be drawn larger. */
  sheetOf(data, windows) {
    const sheet = new Sheet(data, windows);
    const values = this.span ? sheet.windows[0]?.values : [this.layout.numel];
    const isShort = (value) => !Number.isNaN(value) && shortNumber(value).length <= 3;
    if (sheet.isSmall && values?.every(isShort)) sheet.cell = [29, sheet.cell[1]];
    return sheet;
  }

  /** Measuring lays the page out, so all of that comes before any cell is drawn. */
  repaint() {
    const shown = this.sides.filter((side) => side.resize(true));
    this.elements.resize();
    for (const side of shown) side.paint();
  }

  look(index, value, roughly) {
    const text = roughly || value === undefined ? "" : shortNumber(value);
    if (!index) return { isPadding: true, text };
    if (this.span) return value === undefined ? { tint: "panel" } : { colour: valueColour(value, this.span), text };
    const { layout } = this;
    const tint = `tint${coordinatesOf(layout, index)[layout.tintedAxis] % THEME.tints}`;
    return { tint, text: roughly ? "" : shortNumber(ravel(index, layout.shape)) };
  }

  spotOf(index) {
    return { index, place: locate(this.layout, index) };
  }

  elementValue(index, roughly = false) {
    const { sheet } = this.elements;
    return sheet.valueAt(...sheet.cellOf(planePlace(this.layout, index)), roughly);
  }

  valueOf({ index, place }) {
    const { sheet } = this.texels;
    return sheet.valueAt(...sheet.cellOf(place)) ?? (index ? this.elementValue(index) : undefined);
  }

  light(kind, spots) {
    this.texels.light(
      kind,
      spots.map((spot) => spot.place),
    );
    this.elements.light(
      kind,
      spots.filter((spot) => spot.index).map((spot) => planePlace(this.layout, spot.index)),
    );
  }

  /** With `closely`, a side that is too far away for its values to be read zooms in. */
  reveal({ index, place }, closely = false) {
    const scale = (side) => (closely && !showsText(side.view) ? 1 : undefined);
    this.texels.reveal(place, scale(this.texels));
    if (index) this.elements.reveal(planePlace(this.layout, index), scale(this.elements));
  }

  /** Takes the other side to the element that `leader` is centred on, unless all of it can be read already. */
  follow(leader, spotAt) {
    const other = this.sides.find((side) => side !== leader);
    const { sheet, view } = leader;
    if (sheet.isEmpty || other.sheet.isSmall || showsText({ scale: other.view.fitScale })) return;
    if (view.scale <= view.fitScale * 1.01) return other.view.fit();
    const place = sheet.placeAt(sheet.columns.nearest(view.centre[0]), sheet.rows.nearest(view.centre[1]));
    const spot = place && spotAt([...place.slice(0, 3), 0]);
    if (spot?.index) other.reveal(other === this.texels ? spot.place : planePlace(this.layout, spot.index), view.scale);
  }
}
