// The explorer as an anywidget: the selection is a pair of traits, and questions are messages.
import { unpacked } from "./dom.js";
import { Link, mount } from "./explorer.js";

const KERNEL_GONE = "The kernel has stopped or restarted. Run the cells again.";

async function render({ model, el }) {
  const edition = model.get("_edition");
  const prepared = await unpacked(model.get("_prepared"));
  const waiting = new Map();
  // No answer may hold up the painting of what came with the widget.
  const firstFrame = new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const unsent = [];
  // What the panes ask at one moment goes in one message. Texels may be slow to read, so they come last.
  const isSlow = ([, [name]]) => name === "tensor";
  const settle = (id, answer) => {
    waiting.get(id)?.(answer);
    waiting.delete(id);
  };
  const tell = (send) => {
    try {
      send();
    } catch {
      for (const id of waiting.keys()) settle(id, { problem: KERNEL_GONE });
    }
  };
  const flush = () =>
    unsent.length && tell(() => model.send({ questions: unsent.splice(0).sort((a, b) => isSlow(a) - isSlow(b)) }));
  const selection = () => ({ selected: model.get("selected"), element: model.get("element") });
  const link = new Link({
    ...selection(),
    prepared: model.get("_edition") === edition ? prepared : [],
    send: (question) =>
      new Promise((resolve) => {
        // Every view of the widget gets every answer, so numbers would collide.
        const id = Math.random().toString(36);
        waiting.set(id, resolve);
        if (unsent.push([id, question]) === 1) firstFrame.then(flush);
      }),
    changed: (state) => {
      // The kernel takes messages in turn, and the answers need not wait for observers of the selection.
      flush();
      model.set(structuredClone(state));
      tell(() => model.save_changes());
    },
  });
  model.on("msg:custom", ({ id, answer }) => waiting.has(id) && settle(id, JSON.parse(answer)));
  model.on("change:_edition", () => {
    link.prepare([]);
    link.adopt(selection());
    link.emit("edition");
  });
  for (const name of ["selected", "element"]) model.on(`change:${name}`, () => link.adopt(selection()));
  return mount(el, link, model.get("_panes"));
}

export default { render };
