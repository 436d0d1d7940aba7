// Puts the panes on the page, and joins them through one link.
import { h, same } from "./dom.js";
import { GraphPane } from "./graph_pane.js";
import { LayoutPane } from "./layout_pane.js";
import { NodePane } from "./node_pane.js";
import { TimingPane } from "./timing_pane.js";

const PANES = { graph: GraphPane, layout: LayoutPane, node: NodePane, timing: TimingPane };
const MOST_REMEMBERED = 12;

/** The selection that the panes share, and their way to ask questions. `send` reaches a kernel, if there is one. */
export class Link {
  constructor({ selected, element = null, prepared, send, changed }) {
    Object.assign(this, { state: { selected, element }, send, changed, events: new EventTarget() });
    this.isLive = Boolean(send);
    this.prepare(prepared);
  }

  prepare(prepared) {
    this.prepared = new Map(prepared.map(([question, answer]) => [JSON.stringify(question), answer]));
    this.remembered = new Map();
  }

  ask = async (...question) => {
    const key = JSON.stringify(question);
    const known = this.prepared.get(key) ?? this.remembered.get(key);
    if (known) return known;
    if (!this.send)
      return { problem: "This part is not saved in the file. g.explore() has all of it.", isUnsaved: true };
    const answer = this.send(question);
    if (["tensor", "node"].includes(question[0])) this.remembered.set(key, answer);
    if (this.remembered.size > MOST_REMEMBERED) this.remembered.delete(this.remembered.keys().next().value);
    return answer;
  };

  get(name) {
    return this.state[name];
  }

  /** A change by the user. */
  set(name, value) {
    if (same(value, this.state[name])) return;
    this.adopt({ element: null, [name]: value });
    this.changed?.(this.state);
  }

  /** A change from anywhere. */
  adopt(state) {
    const names = Object.keys(state).filter((name) => !same(state[name], this.state[name]));
    Object.assign(this.state, state);
    for (const name of names) this.emit(name);
  }

  on(name, listener) {
    this.events.addEventListener(name, listener);
  }

  emit(name) {
    this.events.dispatchEvent(new Event(name));
  }
}

/** To JupyterLab, "0 0" restarts the kernel and "d d" deletes the cell. Ctrl+S and Shift+Enter still reach it. */
function keepPlainKeys(event) {
  const isCommand = event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key === "Enter");
  if (!isCommand || event.defaultPrevented) event.stopPropagation();
}

/** Returns a function that undoes what outlasts the element. */
export function mount(parent, link, panes) {
  const grid = h("div.grid", { "data-panes": panes.join(" ") });
  parent.replaceChildren(h("div", { class: "vki", onkeydown: keepPlainKeys }, grid));
  grid.append(...panes.map((name) => new PANES[name](link).element));
  const themes = new MutationObserver(() => link.emit("theme"));
  themes.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  return () => themes.disconnect();
}
