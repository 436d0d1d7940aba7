// The graph pane: Python's drawing, with selection, search, folding and the keyboard.
import { button, clamp, fill, h, latestOnly, paneFrame, patch, svgElement, warning } from "./dom.js";
import { exportButtons } from "./export.js";
import { rectShape } from "./sheet_painter.js";
import { Viewport } from "./viewport.js";

const LEAST_OPENING_SCALE = 0.68;
const MOST_BOXES_DRAWN_AT_ONCE = 100;
// More than a box's height, since a band gives only a box's top.
const BAND_SLACK = 120;
const MOST_MATCHES_OUTLINED = 200;

export class GraphPane {
  constructor(link) {
    Object.assign(this, { link, depth: null, opened: [], boxes: [], drawn: null, matches: [] });
    this.askDrawing = latestOnly(link.ask);
    // The outlines have a layer of their own, so that a selection does not repaint the graph.
    const layers = [svgElement("svg"), svgElement("svg")];
    for (const layer of layers) layer.innerHTML = '<g fill="none"></g>';
    layers[1].classList.add("vki-lights");
    [this.shapes, this.outlines] = layers.map((layer) => layer.firstChild);
    const keys = { role: "application", "aria-label": "graph", onkeydown: (event) => this.press(event) };
    this.stage = h("div.stage", keys, layers);
    this.view = new Viewport(this.stage, {
      changed: () => this.paint(),
      clicked: (point) => this.select(this.boxAt(point)),
      doubleClicked: (point) => this.toggle(this.boxAt(point)),
    });
    this.search = h("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search nodes",
      oninput: () => this.find(),
      onkeydown: (event) => {
        if (event.key !== "Enter") return;
        event.preventDefault();
        this.nextMatch(event.shiftKey ? -1 : 1);
      },
    });
    this.found = h("span.muted");
    this.levels = h("select", {
      "aria-label": "fold modules",
      onchange: ({ target }) => this.fold(Number(target.value), []),
    });
    this.notes = h("div.notes");
    const wide = button("↔", "Make the graph wider or narrower", () =>
      this.element.parentElement.classList.toggle("vki-wide"),
    );
    const controls = h(
      "div.controls",
      {},
      this.search,
      this.found,
      h("span.tools", {}, this.view.buttons(), wide),
      this.levels,
    );
    const drawings = () => [this.drawing()];
    Object.assign(
      this,
      paneFrame("graph", "Graph", exportButtons("graph", drawings), controls, this.notes, this.stage),
    );
    new ResizeObserver(() => this.resize()).observe(this.stage);
    link.on("selected", () => this.outline(true));
    link.on("edition", () => this.load());
    this.load();
  }

  async load() {
    const data = await this.askDrawing("drawing", this.depth, this.opened);
    fill(this.notes, warning(data.problem ?? data.note));
    if (data.problem) return;
    const isRedrawn = String(this.data?.size) !== String(data.size);
    Object.assign(this, { data, boxes: data.boxes });
    this.boxOf = new Map(
      data.boxes.flatMap((box) =>
        box.nodes.flatMap(([name, , , others]) => [name, ...Object.values(others)].map((key) => [key, box])),
      ),
    );
    this.subtitle.textContent = data.title;
    this.drawn = null;
    const level = (depth) =>
      h("option", { value: depth }, depth === data.deepest ? "Every node" : `Modules, level ${depth}`);
    fill(
      this.levels,
      Array.from({ length: data.deepest }, (_, at) => level(at + 1)),
    );
    Object.assign(this.levels, { value: data.depth, hidden: data.deepest < 2 });
    this.view.size = data.size;
    if (isRedrawn) this.resize(true);
    else this.paint();
    this.find(false);
  }

  /** Moves the drawing. Of a long graph only what is near the view is on the page. */
  paint() {
    const { x, y, scale, height } = this.view;
    for (const layer of [this.shapes, this.outlines])
      layer.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    const [top, bottom] = [-y / scale - BAND_SLACK, (height - y) / scale + BAND_SLACK];
    if (!this.data || (this.drawn && top >= this.drawn[0] && bottom <= this.drawn[1])) return;
    const spare = this.boxes.length <= MOST_BOXES_DRAWN_AT_ONCE ? Infinity : (bottom - top) / 2;
    this.drawn = [top - spare, bottom + spare];
    this.shapes.innerHTML = this.markupBetween(...this.drawn);
  }

  markupBetween(top, bottom) {
    return this.data.bands.flatMap(([from, to, markup]) => (to >= top && from <= bottom ? markup : [])).join("");
  }

  /** All of the graph, whatever is in view. */
  drawing() {
    const svg = svgElement("svg");
    svg.innerHTML = `<g fill="none">${this.markupBetween(-Infinity, Infinity)}</g>`;
    ["width", "height"].forEach((side, at) => svg.setAttribute(side, this.data.size[at]));
    return svg;
  }

  resize(always = false) {
    const { view } = this;
    const widthBefore = view.width;
    if (!this.data || (!view.measure() && !always)) return;
    if (!always && view.width === widthBefore) return view.moveTo(view.x, view.y, view.scale);
    // Large enough to read, but smaller if that fits the width in.
    const scale = clamp(view.width / view.size[0], LEAST_OPENING_SCALE, clamp(view.fitScale, 0.9, 1.1));
    const [x, y, width, height] = this.selectedBox?.frame ?? [0, 0, view.size[0], 0];
    view.centreOn([x + width / 2, y + height / 2], scale);
  }

  get selectedBox() {
    return this.boxOf?.get(this.link.get("selected"));
  }

  boxAt([x, y]) {
    return this.boxes.find(
      ({ frame: [left, top, width, height] }) => x >= left && y >= top && x <= left + width && y <= top + height,
    );
  }

  select(box) {
    if (box) this.link.set("selected", box.key);
  }

  outline(andReveal) {
    const around = ({ frame: [x, y, width, height] }, attributes) =>
      rectShape([x - 2, y - 2, width + 4, height + 4], { rx: 9, ...attributes });
    const matched = new Set(this.matches.slice(0, MOST_MATCHES_OUTLINED).map((name) => this.boxOf.get(name)));
    const selected = this.selectedBox;
    patch(this.outlines, [
      ...[...matched].map((box) => around(box, { class: "s-good", "stroke-width": 3, "stroke-dasharray": "7 4" })),
      ...(selected ? [around(selected, { class: "s-mark", "stroke-width": 3.5, "data-selected": "" })] : []),
    ]);
    if (selected && andReveal) this.view.reveal(selected.frame);
  }

  find(andReveal = true) {
    const text = this.search.value.trim().toLowerCase();
    const isMatch = (part) => part.toLowerCase().includes(text);
    const matchesOf = ([name, op, module, others]) =>
      [name, op, module].some(isMatch)
        ? [name]
        : Object.entries(others).flatMap(([other, result]) => (isMatch(other) ? [result] : []));
    this.matches = text ? [...new Set(this.boxes.flatMap((box) => box.nodes.flatMap(matchesOf)))] : [];
    this.found.textContent = text && `${this.matches.length} found`;
    this.outline(false);
    if (andReveal && this.matches.length) this.view.reveal(this.boxOf.get(this.matches[0]).frame);
  }

  nextMatch(step) {
    const at = this.matches.indexOf(this.link.get("selected"));
    const name = this.matches.at(at < 0 && step < 0 ? -1 : (at + step) % this.matches.length);
    if (name !== undefined) this.link.set("selected", name);
  }

  fold(depth, opened) {
    Object.assign(this, { depth, opened });
    this.load();
  }

  /** Opens a module, or folds again the opened one that a node is in. A saved page goes a level deeper. */
  toggle(box) {
    if (box?.module) {
      if (this.link.isLive) this.fold(this.data.depth, [...this.opened, box.module]);
      else this.fold(this.data.depth + 1, []);
    } else if (box) {
      const inside = this.opened.findLast((module) => `${box.nodes[0][2]}.`.startsWith(`${module}.`));
      if (inside)
        this.fold(
          this.depth,
          this.opened.filter((module) => module !== inside),
        );
    }
  }

  press(event) {
    const current = this.selectedBox ?? this.boxes[0];
    if (!current || event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key !== "/")) return;
    const at = this.boxes.indexOf(current);
    const [x, y] = current.frame;
    const nearest = (boxes) =>
      boxes.toSorted(
        (a, b) => Math.hypot(a.frame[0] - x, a.frame[1] - y) - Math.hypot(b.frame[0] - x, b.frame[1] - y),
      )[0];
    const along = (from, to) => this.data.edges.filter((edge) => edge[from] === at).map((edge) => this.boxes[edge[to]]);
    const beside = (sign) => this.boxes.filter(({ frame }) => (frame[0] - x) * sign > 100);
    const action = {
      ArrowUp: () => this.select(nearest(along(1, 0))),
      ArrowDown: () => this.select(nearest(along(0, 1))),
      ArrowLeft: () => this.select(nearest(beside(-1))),
      ArrowRight: () => this.select(nearest(beside(1))),
      Home: () => this.select(this.boxes[0]),
      End: () => this.select(this.boxes.at(-1)),
      Enter: () => this.toggle(current),
      "/": () => this.search.focus(),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
