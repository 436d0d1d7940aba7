// The controls that change a layout, and the table of all nine.
import { button, fill, h, keepingFocus } from "./dom.js";

const TYPING_PAUSE_MS = 250;
const STORAGES = ["texture3d", "texture2d", "buffer"];
const PACKINGS = ["width", "height", "channels"];
const AXIS_ORDERS = ["0, 1, 2", "0, 2, 1", "1, 0, 2", "1, 2, 0", "2, 0, 1", "2, 1, 0"];
const AXIS_MAPS = AXIS_ORDERS.flatMap((order) => [2, 1, 0].map((batches) => `${order}, ${batches}`));

/** Numbers from text such as "2, 3, 5", "(2, 3)" or "2x3". What is not one stays text, for Python to refuse. */
function parseSizes(text) {
  return text
    .split(/[\s,x×()[\]]+/)
    .filter(Boolean)
    .map((size) => (/^-?\d{1,15}$/.test(size) ? Number(size) : size));
}

export class LayoutControls {
  /** `change` gets the fields that the user changed, or null to undo all changes. */
  constructor(change, isLive) {
    this.change = change;
    const select = (name, choices, read) => {
      const onchange = ({ target }) => change(read(target.value));
      return h(
        "select",
        { "aria-label": name, onchange },
        choices.map((text) => h("option", {}, text)),
      );
    };
    const oninput = () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => change({ shape: parseSizes(this.shape.value) }), TYPING_PAUSE_MS);
    };
    this.shape = h("input", { "aria-label": "shape", size: 15, placeholder: "scalar", spellcheck: "false", oninput });
    this.storage = select("storage", STORAGES, (storage) => ({ storage }));
    this.packing = select("packing", PACKINGS, (packing) => ({ packing }));
    this.axisMap = select("axis map", AXIS_MAPS, (text) => ({ axisMap: parseSizes(text) }));
    this.shape.disabled = this.axisMap.disabled = !isLive;
    this.reset = button("Reset", "Back to the layout that it has", () => change(null));
    const labelled = [this.shape, this.storage, this.packing, this.axisMap].map((control) =>
      h("label", {}, control.getAttribute("aria-label"), control),
    );
    this.element = h("div.controls", {}, labelled, this.reset);
    this.table = h("div.nine");
    this.nine = h("details", {}, h("summary", {}, "All nine layouts of this shape"), this.table);
  }

  show({ layout, nine }, isChanged) {
    if (!this.shape.matches(":focus") || !isChanged) this.shape.value = layout.shape.join(", ");
    this.storage.value = layout.storage;
    this.packing.value = layout.packing;
    this.axisMap.value = layout.axisMap.join(", ");
    keepingFocus(
      () => (this.reset.hidden = !isChanged),
      () => this.packing,
    );
    const cards = nine.map((row) => this.card(row, row.storage === layout.storage && row.packing === layout.packing));
    keepingFocus(
      () => fill(this.table, cards),
      () => this.table.querySelector('[aria-pressed="true"]'),
    );
  }

  card(row, isCurrent) {
    const { storage, packing, impossible } = row;
    const fits = (where, obstacle) =>
      h(obstacle ? "span.bad" : "span.good", { title: obstacle }, `${obstacle ? "✗" : "✓"} ${where}`);
    const facts = impossible
      ? h("span.bad", {}, "✗ too many axes for a texture")
      : [
          h("span", {}, `${row.extents} texels · ${row.size}`),
          h(
            "span",
            {},
            h("span.meter", { style: `--share: ${row.padding}` }),
            `${Math.round(row.padding * 100)}% padding`,
          ),
          h("span", {}, "device" in row && fits("this device", row.device), fits("smallest Vulkan", row.smallest)),
        ];
    const state = { "aria-pressed": String(isCurrent), disabled: Boolean(impossible), title: impossible };
    return h(
      "button.card",
      { ...state, onclick: () => this.change({ storage, packing }) },
      h("b", {}, `${storage} · ${packing}`),
      facts,
    );
  }
}
