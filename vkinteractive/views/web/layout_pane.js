// The layout pane: the selected tensor's elements and texels, and where a chosen element came from.
import { fill, h, latestOnly, paneFrame, setBusy, warning } from "./dom.js";
import { exportButtons } from "./export.js";
import { LayoutControls } from "./layout_controls.js";
import { Probes } from "./probes.js";
import { describeSpot, pictureOf, spotReadout, summaryOf } from "./readouts.js";
import { TensorView } from "./tensor_view.js";

const MOST_SOURCES_DRAWN = 3;
const MOST_SOURCES_NAMED = 6;

export class LayoutPane {
  constructor(link) {
    Object.assign(this, { link, changes: null, pinned: null, sources: [] });
    this.askTensor = latestOnly(link.ask);
    this.controls = new LayoutControls((fields) => this.load(fields && { ...this.changes, ...fields }), link.isLive);
    this.tensor = new TensorView(350, {
      hovered: (spot) => this.hover(this.tensor, spot),
      clicked: (spot) => this.choose(spot?.index ?? null),
      fetched: () => this.hover(this.tensor, null),
    });
    this.probes = new Probes((sentence, texel) => {
      this.tensor.texels.light("hovered", texel ? [0, 1, 2, 3].map((lane) => [...texel, lane]) : []);
      if (sentence) fill(this.readout, h("div.headline", {}, sentence));
      else this.hover(this.tensor, null);
    });
    for (const name of ["notes", "readout", "overview", "trace", "drawnSources"]) this[name] = h(`div.${name}`);
    this.body = h(
      "div.body",
      {},
      this.controls.element,
      this.tensor.element,
      h("div.strip", {}, this.readout, this.overview),
      this.trace,
      this.drawnSources,
      this.probes.element,
      this.controls.nine,
    );
    const drawings = () => [...this.tensor.sides, ...this.probes.views].map((side) => side.drawing());
    Object.assign(this, paneFrame("layout", "Layout", exportButtons("layout", drawings, true), this.notes, this.body));
    link.on("selected", () => this.load((this.changes = null)));
    link.on("element", () => this.pin(link.get("element")));
    link.on("edition", () => this.load(this.changes));
    link.on("theme", () => this.tensor.repaint());
    this.load(null);
  }

  async load(changes) {
    const name = this.link.get("selected");
    setBusy(this.element, true);
    let data = await this.askTensor("tensor", name, changes);
    setBusy(this.element, false);
    if (data.isUnsaved && changes) data = this.savedVariant(changes) ?? data;
    if (data.problem) {
      const keepsDrawing = Boolean(changes && this.data);
      if (keepsDrawing) this.controls.show(this.data, true);
      else [this.data, this.heading.textContent, this.subtitle.textContent] = [null, "Layout", ""];
      this.body.hidden = this.tools.hidden = !keepsDrawing;
      return fill(this.notes, warning(data.problem));
    }
    if (!changes) this.original = data;
    Object.assign(this, { data, changes });
    this.body.hidden = this.tools.hidden = false;
    this.heading.textContent = data.name ?? "Layout";
    this.subtitle.textContent = `${data.layout.description} · ${data.layout.footprint}`;
    const how = this.link.isLive ? "a copy made on the device" : "the saved elements, rearranged";
    fill(
      this.notes,
      data.notes.map(warning),
      data.isOtherLayout && data.summary && h("p.note", {}, `This is ${how}. The graph is unchanged.`),
    );
    this.controls.show(data, changes);
    const goTo = (index) => {
      this.choose(index);
      this.tensor.light("hovered", []);
      this.tensor.reveal(this.tensor.spotOf(index), true);
    };
    fill(
      this.overview,
      data.summary && data.layout.numel > 1 && summaryOf(data, goTo),
      pictureOf(
        data,
        (index) => {
          const spot = index && this.tensor.spotOf(index);
          this.tensor.light("hovered", spot ? [spot] : []);
          this.hover(this.tensor, spot);
        },
        goTo,
      ),
    );
    const fetch = (...window) => this.link.ask("window", name, changes, ...window);
    this.tensor.show(data, fetch);
    this.probes.show(data, fetch);
    this.pin(data.isOtherShape ? null : this.link.get("element"));
  }

  /** With no kernel, another storage or packing is drawn from the table of nine. */
  savedVariant(changes) {
    const { storage, packing } = { ...this.original.layout, ...changes };
    const row = this.original.nine.find((other) => other.storage === storage && other.packing === packing);
    if (!row.layout) return { problem: row.impossible };
    if (storage === this.original.layout.storage && packing === this.original.layout.packing) return this.original;
    return {
      ...this.original,
      isOtherLayout: true,
      layout: row.layout,
      windows: { ...this.original.windows, texels: undefined },
    };
  }

  choose(index) {
    if (this.data.isOtherShape) this.pin(index);
    else this.link.set("element", index);
  }

  hover(tensor, spot) {
    this.probes.lightTexel(tensor === this.tensor && spot?.place);
    if (spot) fill(this.readout, spotReadout(tensor, spot));
    else if (this.pinned) fill(this.readout, spotReadout(this.tensor, this.pinned));
    else if (!this.data.layout.numel) fill(this.readout, h("div.muted", {}, "An axis of size 0 leaves no elements."));
    else {
      const click = this.data.name ? " Click it to see where it came from." : "";
      const key = this.data.summary ? "" : " Cells are numbered in row-major order.";
      fill(
        this.readout,
        h(
          "div.muted",
          {},
          `Point at an element or a lane to see its arithmetic.${click}${key} Hatched lanes are padding.`,
        ),
      );
    }
  }

  async pin(index) {
    if (!this.data) return;
    const { shape } = this.data.layout;
    const fits = index && index.length === shape.length && index.every((at, axis) => at < shape[axis]);
    const pinned = (this.pinned = fits ? this.tensor.spotOf(index) : null);
    this.tensor.light("pinned", pinned ? [pinned] : []);
    if (pinned) this.tensor.reveal(pinned);
    this.hover(this.tensor, null);
    if (!pinned || !this.data.name || this.data.isOtherShape)
      return [this.trace, this.drawnSources].forEach((part) => fill(part));
    const { text, problem, sources = [] } = await this.link.ask("trace", this.data.name, index);
    const drawn = await Promise.all(
      sources.slice(0, MOST_SOURCES_DRAWN).map(([name]) => this.link.ask("tensor", name, null)),
    );
    if (pinned !== this.pinned) return;
    const views = drawn.flatMap((data, at) => (data.problem ? [] : [[this.sourceView(at), data, sources[at][1]]]));
    fill(
      this.drawnSources,
      views.map(([view]) => view.element),
    );
    for (const [view, data, indices] of views) {
      if (view.data !== data)
        view.show((view.data = data), (...window) => this.link.ask("window", data.name, null, ...window));
      view.spots = indices.map((at) => view.spotOf(at));
      view.light("pinned", view.spots);
      view.reveal(view.spots[0], true);
    }
    this.explain = () => {
      const read = views.flatMap(([view]) =>
        view.spots.map((spot) => describeSpot(view, spot).replace(" is in ", ", in ")),
      );
      const more = sources.flatMap(([, indices]) => indices).length - Math.min(read.length, MOST_SOURCES_NAMED);
      fill(
        this.trace,
        warning(problem),
        text && h("p", {}, this.data.isOtherLayout ? `In the graph's own layout: ${text}` : text),
        read.slice(0, MOST_SOURCES_NAMED).map((sentence) => h("p", {}, "It comes from ", h("code", {}, sentence))),
        more > 0 && h("p", {}, `and ${more} more.`),
      );
    };
    this.explain();
  }

  sourceView(position) {
    return (this.sources[position] ??= new TensorView(230, {
      hovered: (spot) => this.hover(this.sources[position], spot),
      fetched: () => this.pinned && this.explain(),
    }));
  }
}
