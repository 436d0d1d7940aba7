// One sheet on the page. It fetches the values that come into view, and outlines lit cells.
import { button, clamp, h, patch, same, svgElement } from "./dom.js";
import {
  LEAST_TEXT_SCALE,
  cellFrame,
  cellShapes,
  cellsInView,
  labelShapes,
  paintPixels,
  rectShape,
  showsCells,
  showsText,
} from "./sheet_painter.js";
import { Viewport } from "./viewport.js";

const FETCH_DELAY_MS = 60;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LIGHT_COLOURS = { nan: "ink", hovered: "accent", pinned: "mark" };

export class SheetView {
  /** `hovered` and `clicked` get a place or null. `moved` follows a pan or zoom by the user. */
  constructor(name, mostHeight, { hovered, clicked, moved, fetched }) {
    Object.assign(this, { mostHeight, fetched, lights: {}, hatch: `vki-hatch-${Math.random().toString(36).slice(2)}` });
    this.canvas = h("canvas");
    this.svg = svgElement("svg");
    this.svg.setAttribute("fill", "none");
    this.svg.innerHTML = `<pattern id="${this.hatch}" width="6" height="6" patternUnits="userSpaceOnUse"
      patternTransform="rotate(45)"><rect width="6" height="6" class="f-panel"/>
      <path d="M3 0V6" class="s-faint" stroke-width="0.8"/></pattern>
      <g></g><g text-anchor="middle"></g><g pointer-events="none"></g><g class="vki-lights"></g>`;
    [, this.cells, this.values, this.labels, this.outlines] = this.svg.children;
    this.stage = h("div.stage", { role: "application", "aria-label": name }, this.canvas, this.svg);
    this.view = new Viewport(this.stage, {
      changed: (byUser) => {
        this.isFitted &&= !byUser;
        this.frame ??= requestAnimationFrame(() => this.paint());
        if (byUser) moved?.();
      },
      clicked: (point) => clicked?.(this.placeAt(point)),
      doubleClicked: (point) => this.view.centreOn(point, Math.max(this.view.scale, 1), true),
    });
    this.stage.addEventListener("pointermove", (event) => hovered(this.placeAt(this.view.pointOf(event))));
    this.stage.addEventListener("pointerleave", () => hovered(null));
    this.stage.addEventListener("keydown", (event) => {
      if (event.key === "Escape") clicked?.(null);
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      const place = this.neighbour(ARROWS[event.key]);
      if (place) clicked?.(place);
    });
    [this.title, this.hint, this.status] = [h("b"), h("span.subtitle"), h("span.status")];
    this.stage.append(this.status);
    const toLanes = button("1:1", "Zoom to the values", () => this.zoomToValues());
    const header = h("figcaption", {}, this.title, this.hint, h("span.tools", {}, this.view.buttons(), toLanes));
    this.element = h("figure.sheet", { "data-side": name }, header, this.stage);
    new ResizeObserver(() => requestAnimationFrame(() => this.resize() && this.paint())).observe(this.element);
  }

  /** `content` has a sheet, a title, a hint, `look`, `caption` and, if more values can be had, `fetch`. */
  show(content) {
    const shapeOf = (sheet) => sheet && [sheet.extents, sheet.block];
    this.isFitted ||= !same(shapeOf(this.sheet), shapeOf(content.sheet));
    Object.assign(this, { content, sheet: content.sheet, lights: {} });
    this.title.textContent = content.title;
    this.hint.textContent = this.hint.title = content.hint;
    this.view.size = this.sheet.arrange(this.sheet.across);
  }

  /** Takes the height that its drawing needs at this width, and says whether it must be painted again. */
  resize(always = false) {
    const { view, stage } = this;
    if (!this.sheet || !stage.clientWidth) return false;
    const [width, { isSmall }] = [stage.clientWidth, this.sheet];
    view.size = this.sheet.arrangeWithin(width, this.mostHeight, 1);
    // A small sheet takes more room rather than hide its values.
    const mostHeight =
      this.mostHeight *
      (isSmall && !showsText({ scale: Math.min(width / view.size[0], this.mostHeight / view.size[1]) }) ? 1.5 : 1);
    view.size = this.sheet.arrangeWithin(width, mostHeight, 1);
    const leastScale = isSmall ? LEAST_TEXT_SCALE : 0;
    const needed = view.size[1] * clamp(width / view.size[0], leastScale, 1.25);
    stage.style.minHeight = `${Math.ceil(clamp(needed, isSmall ? 70 : mostHeight * 0.7, mostHeight))}px`;
    if (!view.measure() && !always) return false;
    if (this.isFitted) view.moveTo(0, 0, clamp(view.fitScale, leastScale, 1.25));
    else view.moveTo(view.x, view.y, view.scale);
    return true;
  }

  placeAt([x, y]) {
    return !this.sheet || this.sheet.isEmpty
      ? null
      : this.sheet.placeAt(this.sheet.columns.at(x), this.sheet.rows.at(y));
  }

  /** The next place in a direction that holds an element. */
  neighbour([across, down]) {
    const { sheet } = this;
    const from = this.lights.pinned?.[0];
    let [column, row] = from ? sheet.cellOf(from) : [-across, -down];
    while ((column += across) < sheet.columns.cells && (row += down) < sheet.rows.cells) {
      const place = sheet.placeAt(column, row);
      if (!place || !this.content.look(place).isPadding) return place;
    }
    return null;
  }

  frameOf(place) {
    return cellFrame(this.sheet, { x: 0, y: 0, scale: 1 }, this.sheet.cellOf(place));
  }

  /** Brings a place into view. With a scale, it is centred at that scale. */
  reveal(place, scale) {
    const frame = this.frameOf(place);
    if (!scale) return this.view.reveal(frame);
    this.isFitted = false;
    this.view.centreOn(frame, Math.max(scale, Math.min(this.view.fitScale, 1.25)));
  }

  zoomToValues() {
    const pinned = this.lights.pinned?.[0];
    this.view.centreOn(pinned ? this.frameOf(pinned) : [0, 0], 1, true);
  }

  light(kind, places) {
    this.lights[kind] = places;
    this.paintLights();
  }

  paint() {
    cancelAnimationFrame(this.frame);
    this.frame = null;
    const { sheet, view, content } = this;
    if (!sheet) return;
    const isClose = sheet.isEmpty || showsCells(sheet, view);
    this.canvas.hidden = isClose;
    if (!isClose) paintPixels(this.canvas, sheet, view, content.look);
    const [cells, values] = isClose && !sheet.isEmpty ? cellShapes(sheet, view, content.look, this.hatch) : [[], []];
    patch(this.cells, cells);
    patch(this.values, values);
    patch(this.labels, sheet.isEmpty ? [] : labelShapes(sheet, view, content.caption));
    this.status.textContent = this.statusText();
    this.paintLights();
    clearTimeout(this.fetching);
    if (content.fetch && !sheet.isEmpty) this.fetching = setTimeout(() => this.fetchInView(), FETCH_DELAY_MS);
  }

  statusText() {
    const { sheet, view } = this;
    if (sheet.isEmpty) return "Empty";
    if (showsText(view)) return sheet.isSmall && view.scale > view.fitScale * 1.02 ? "Drag to see the rest" : "";
    const sample = sheet.cell[0] * view.scale >= 1.5 ? "" : sheet.lanes > 1 ? "A sample of lane 0. " : "A sample. ";
    return `${sample}Double-click for values`;
  }

  paintLights() {
    const { sheet, view } = this;
    const outline = (kind, place) => {
      let [x, y, width, height] = cellFrame(sheet, view, sheet.cellOf(place));
      // A cell that is tiny, or out of view, gets a small square where it is or at the nearest edge.
      if (height < 9 || x + width < 0 || y + height < 0 || x > view.width || y > view.height) {
        [x, y] = [clamp(x + width / 2, 5, view.width - 5) - 4, clamp(y + height / 2, 5, view.height - 5) - 4];
        [width, height] = [9, 9];
      }
      const frame = [x - 1, y - 1, width + 1, height + 1];
      const halo = kind === "nan" ? { fill: THEME.notFinite } : { class: "s-paper", "stroke-width": 5 };
      const edge = { class: `s-${LIGHT_COLOURS[kind]}`, "stroke-width": kind === "nan" ? 1 : 2.8 };
      return [halo, { ...edge, [`data-${kind}`]: String(place) }].map((paint) => rectShape(frame, { rx: 2, ...paint }));
    };
    const kinds = Object.keys(LIGHT_COLOURS).filter((kind) => kind !== "nan" || !showsCells(sheet, view));
    patch(
      this.outlines,
      kinds.flatMap((kind) => (this.lights[kind] ?? []).flatMap((at) => outline(kind, at))),
    );
  }

  async fetchInView() {
    const { sheet, view, content } = this;
    const spans = cellsInView(sheet, view);
    // About one value to every two pixels, in steps of whole units.
    const perValue = 1.5 / (sheet.cell[1] * view.scale);
    const unit = Math.max(...sheet.block);
    const step = perValue <= 1 ? 1 : Math.ceil(perValue / unit) * unit;
    if (sheet.covers(...spans, step === 1 ? 1 : step * 1.3)) return;
    const [[left, columns], [top, rows]] = spans.map(([first, last]) => {
      const start = Math.max(Math.floor(first / step) - 16, 0) * step;
      return [start, Math.min(Math.ceil((last - start) / step) + 17, 720)];
    });
    const window = await content.fetch(left, top, columns, rows, step);
    if (sheet !== this.sheet) return;
    if (!window.data) return void (showsCells(sheet, view) && (this.status.textContent = window.problem));
    sheet.keep(window);
    this.paint();
    clearTimeout(this.fetching);
    if (!same(spans, cellsInView(sheet, view))) this.fetchInView();
    this.fetched?.();
  }

  /** A copy of what is on the screen, under its title. */
  drawing() {
    const copy = this.svg.cloneNode(true);
    const { width, height } = this.view;
    if (!this.canvas.hidden) {
      copy.insertAdjacentHTML(
        "afterbegin",
        `<image width="${width}" height="${height}" href="${this.canvas.toDataURL()}"/>`,
      );
    }
    copy.setAttribute("y", 22);
    const titled = svgElement("svg");
    titled.innerHTML = '<text y="14" font-size="13" font-weight="600" class="f-ink"></text>';
    titled.firstChild.textContent = this.title.textContent;
    titled.append(copy);
    titled.setAttribute("width", width);
    titled.setAttribute("height", height + 22);
    return titled;
  }
}
