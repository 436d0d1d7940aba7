// The selected node: its line of the notebook, its dispatch and its shader. details.py writes the sections.
import { h, keepingFocus, latestOnly, paneFrame, setBusy, warning } from "./dom.js";

export class NodePane {
  constructor(link) {
    Object.assign(this, { link, askNode: latestOnly(link.ask), openness: new Map() });
    this.body = h("div.body.scrolls", { onclick: (event) => this.click(event) });
    Object.assign(this, paneFrame("node", "Node", [], this.body));
    link.on("selected", () => this.load());
    link.on("edition", () => this.load());
    this.load();
  }

  async load() {
    const { title, sections = [], problem } = await this.askNode("node", this.link.get("selected"));
    this.subtitle.textContent = title ?? "";
    const focused = [...this.body.children].findIndex((section) => section.contains(document.activeElement));
    keepingFocus(
      () => this.show(sections, problem),
      () => (this.body.children[focused] ?? this.body).querySelector("summary"),
    );
  }

  /** Nodes of one dispatch share most sections. Those stay on the page, scrolled as they were. */
  show(sections, problem) {
    const before = [...this.body.children];
    [warning(problem), ...sections].filter(Boolean).forEach((part, at) => {
      const key = part.title + part.html;
      if (before[at]?.shows === key && !problem) return void (before[at] = null);
      const element = problem ? part : Object.assign(this.section(part), { shows: key });
      this.body.insertBefore(element, before[at] ?? null);
    });
    for (const old of before) old?.remove();
  }

  /** Stays open or shut, as the user left it, from node to node. */
  section({ title, html, is_open: isOpen }) {
    const kind = title.replace(/ \d+$/, "");
    const content = h("div.section");
    content.innerHTML = html;
    const ontoggle = ({ target }) => this.openness.set(kind, target.open);
    return h("details", { open: this.openness.get(kind) ?? isOpen, ontoggle }, h("summary", {}, title), content);
  }

  async click({ target }) {
    const { key, ask } = target.closest("[data-key], [data-ask]")?.dataset ?? {};
    if (key !== undefined) return this.link.set("selected", key);
    if (!ask) return;
    const content = target.closest(".vki-section");
    if (content.ariaBusy === "true") return;
    content.parentElement.shows = null;
    content.refusal?.remove();
    setBusy(content, true);
    const { html, problem } = await this.link.ask(...JSON.parse(ask));
    setBusy(content, false);
    if (problem) content.append((content.refusal = warning(problem)));
    else if (html)
      keepingFocus(
        () => (content.innerHTML = html),
        () => content.previousSibling,
      );
  }
}
