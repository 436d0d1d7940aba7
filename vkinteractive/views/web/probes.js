// The values that a kernel recorded with PROBE, on its grid of invocations.
import { fill, h, same } from "./dom.js";
import { Sheet } from "./sheet.js";
import { SheetView } from "./sheet_view.js";
import { exactNumber, shortNumber, valueColour } from "./values.js";

export class Probes {
  /** `hovered` gets a sentence, and the texel of the invocation if there is one for each texel; or nothing. */
  constructor(hovered) {
    Object.assign(this, { hovered, views: [], element: h("div.probes") });
  }

  show({ probes, windows, layout }, fetch) {
    this.views = probes.map(({ name, sheet: data, span }) => {
      const side = `probe ${name}`;
      const sheet = new Sheet(data, windows[side]);
      const isOnTexels = layout.storage !== "buffer" && same(sheet.extents, layout.extents);
      const describe = (place) => {
        const value = sheet.valueAt(...sheet.cellOf(place));
        const component = sheet.lanes > 1 ? `.${"xyzw"[place[3]]}` : "";
        const text = value === undefined ? "" : ` = ${exactNumber(value, sheet.isFloat)}`;
        return `${name}${component}${text} in invocation (${place.slice(0, 3).join(", ")})`;
      };
      const view = new SheetView(side, 260, {
        hovered: (place) => {
          view.light("hovered", place ? [place] : []);
          this.hovered(place && describe(place), place && isOnTexels ? place.slice(0, 3) : null);
        },
      });
      view.isOnTexels = isOnTexels;
      view.show({
        sheet,
        title: `PROBE ${name}`,
        hint: "one value for each invocation",
        caption: (z) => (sheet.extents[2] > 1 ? `z = ${z}` : ""),
        look: (_, value, roughly) =>
          value === undefined
            ? { tint: "panel" }
            : { colour: valueColour(value, span), text: roughly ? "" : shortNumber(value) },
        fetch: (...window) => fetch(side, ...window),
      });
      return view;
    });
    fill(
      this.element,
      this.views.map((view) => view.element),
    );
    for (const view of this.views) if (view.resize(true)) view.paint();
  }

  /** Lights the invocation that has a texel's position. */
  lightTexel(place) {
    for (const view of this.views.filter(({ isOnTexels }) => isOnTexels)) {
      view.light(
        "hovered",
        place ? Array.from({ length: view.sheet.lanes }, (_, lane) => [...place.slice(0, 3), lane]) : [],
      );
    }
  }
}
