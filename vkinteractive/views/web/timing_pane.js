// The timing pane: Python's charts, with the selected node outlined in each.
import { button, fill, h, latestOnly, paneFrame, warning } from "./dom.js";
import { exportButtons } from "./export.js";

// Long enough that a slider which resizes the graph is not held up by timing at every step.
const TIMING_DELAY_MS = 700;

export class TimingPane {
  constructor(link) {
    Object.assign(this, { link, askTiming: latestOnly(link.ask), members: new Map() });
    this.notes = h("div.notes");
    this.charts = h("div.charts", {
      onclick: ({ target }) => {
        const key = target.closest("[data-key]")?.dataset.key;
        if (key !== undefined) link.set("selected", key);
      },
    });
    this.actions = [
      button("Time again", "Time the graph again", () => this.time()),
      button("Compare", "Keep these times as the baseline for later ones", () =>
        link.ask("keep_baseline", !this.hasBaseline),
      ),
    ];
    const drawings = () => [...this.charts.children].map((chart) => chart.cloneNode(true));
    const body = h("div.body.scrolls", {}, this.notes, this.charts);
    Object.assign(this, paneFrame("timing", "Time", [this.actions, exportButtons("timing", drawings)], body));
    link.on("selected", () => this.outline());
    link.on("edition", () => this.load());
    this.load();
  }

  async load() {
    clearTimeout(this.timer);
    const data = await this.askTiming("timing");
    const willTime = data.wantsTiming && this.link.isLive;
    fill(this.notes, willTime ? h("p.note", {}, "Timing…") : warning(data.problem ?? data.note));
    this.charts.innerHTML = data.charts?.join("") ?? "";
    this.charts.classList.toggle("vki-stale", Boolean(data.note));
    this.members = new Map(Object.entries(data.members ?? {}));
    this.hasBaseline = data.hasBaseline;
    this.actions[1].ariaPressed = String(Boolean(data.hasBaseline));
    for (const action of this.actions) action.hidden = !data.canTime || !this.link.isLive;
    this.outline();
    if (willTime) this.timer = setTimeout(() => this.element.isConnected && this.time(), TIMING_DELAY_MS);
  }

  async time() {
    fill(this.notes, h("p.note", {}, "Timing…"));
    const { problem } = await this.link.ask("time");
    if (problem) fill(this.notes, warning(problem));
  }

  outline() {
    const selected = this.link.get("selected");
    const names = [selected, selected?.replace(/\[\d+\]$/, "")];
    for (const mark of this.charts.querySelectorAll("[data-key]")) {
      const isDispatch = mark.querySelector(".f-accent");
      const keys = isDispatch ? names.map((name) => this.members.get(name)) : names;
      mark.classList.toggle("vki-selected", keys.includes(mark.dataset.key));
    }
  }
}
