// Small helpers for building the page. Text given to them stays text.

const FADE_DELAY_MS = 250;

/** An element. Properties that start with "on" are listeners, and the rest are attributes. */
export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes.map((suffix) => `vki-${suffix}`));
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value);
  }
  return fill(element, ...children);
}

/** Replaces an element's children, leaving out those that are false, null or empty. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter(Boolean));
  return element;
}

export function svgElement(name) {
  return document.createElementNS("http://www.w3.org/2000/svg", name);
}

/** Makes an SVG group hold `shapes`, each [tag, attributes, text]. Changing an element costs half of making one. */
export function patch(group, shapes) {
  const children = [...group.children];
  shapes.forEach((shape, at) => {
    const [tag, attributes, text] = shape;
    const element = children[at]?.localName === tag ? children[at] : svgElement(tag);
    const [, before = {}, textBefore] = element.shape ?? [];
    for (const name in before) if (!(name in attributes)) element.removeAttribute(name);
    for (const name in attributes) if (attributes[name] !== before[name]) element.setAttribute(name, attributes[name]);
    if (text !== textBefore && element.firstChild) element.firstChild.data = text;
    else if (text !== textBefore) element.textContent = text;
    element.shape = shape;
    if (!children[at]) group.append(element);
    else if (element !== children[at]) children[at].replaceWith(element);
  });
  for (const spare of children.slice(shapes.length)) spare.remove();
}

/** Marks an element as waiting. It fades only if the wait is long, so that a quick answer repaints nothing twice. */
export function setBusy(element, isBusy) {
  element.ariaBusy = String(isBusy);
  clearTimeout(element.fading);
  if (isBusy) element.fading = setTimeout(() => element.classList.add("vki-waiting"), FADE_DELAY_MS);
  else element.classList.remove("vki-waiting");
}

export function button(text, title, onclick) {
  return h("button", { type: "button", title, "aria-label": title, onclick }, text);
}

export function warning(text) {
  return text && h("p.warning", {}, text);
}

/** A pane's frame: a title, a subtitle, tools and a body. */
export function paneFrame(name, title, tools, ...body) {
  const parts = { heading: h("h3", {}, title), subtitle: h("span.subtitle"), tools: h("span.tools", {}, tools) };
  const header = h("header", {}, Object.values(parts));
  return { element: h(`section.pane.${name}`, { "aria-label": title }, header, ...body), ...parts };
}

/** Calls `update`. If that removes or hides the focused control, `successor()` takes the focus, or the page would. */
export function keepingFocus(update, successor) {
  const focused = document.activeElement;
  update();
  if (focused && (!focused.isConnected || focused.hidden)) successor()?.focus({ preventScroll: true });
}

/** Wraps an asking function so that an answer which a newer question has overtaken never arrives. */
export function latestOnly(ask) {
  let latest = 0;
  return (...question) => {
    const mine = ++latest;
    return new Promise((resolve) => ask(...question).then((answer) => mine === latest && resolve(answer)));
  };
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const product = (numbers) => numbers.reduce((a, b) => a * b, 1);
export const divmod = (value, divisor) => [Math.floor(value / divisor), value % divisor];
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** The data in bytes from `packed` in assets.py. */
export function unpacked(bytes) {
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}
