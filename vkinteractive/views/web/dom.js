// Small helpers for building the page. Text given to them stays text.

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

export function button(text, title, onclick) {
  return h("button", { type: "button", title, "aria-label": title, onclick }, text);
}

export function warning(text) {
  return text && h("p.warning", {}, text);
}

/** A pane's frame: a title, a subtitle, tools and a body. */
export function paneFrame(name, title, tools, ...body) {
  const [heading, subtitle] = [h("h3", {}, title), h("span.subtitle")];
  const header = h("header", {}, heading, subtitle, h("span.tools", {}, tools));
  return { element: h(`section.pane.${name}`, { "aria-label": title }, header, ...body), heading, subtitle };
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
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
