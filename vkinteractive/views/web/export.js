// Saves what a pane shows as an SVG or PNG file.
import { button, h, svgElement } from "./dom.js";

const EXPORT_GAP = 16;
const MOST_PNG_SIDE = 16000;

/** The page's own rules for named colours, with the current theme's values filled in. */
function themeRules(pane, sheet) {
  const style = getComputedStyle(pane);
  const classes = new Set([...sheet.querySelectorAll("[class]")].flatMap((shape) => [...shape.classList]));
  const rules = [...classes]
    .filter((name) => /^[fs]-/.test(name))
    .map((name) => `.${name}{${name[0] === "f" ? "fill" : "stroke"}:${style.getPropertyValue(`--${name.slice(2)}`)}}`);
  return `text{font-family:${style.getPropertyValue("--sans")};white-space:pre}${rules.join("")}`;
}

/** One SVG document of several drawings, in a row or a column. */
function exportedSvg(pane, drawings, inRow) {
  const sheet = svgElement("svg");
  sheet.innerHTML = '<style></style><rect width="100%" height="100%" class="f-paper"/>';
  let [width, height] = [EXPORT_GAP, EXPORT_GAP];
  for (const drawing of drawings) {
    const [x, y] = inRow ? [width, EXPORT_GAP] : [EXPORT_GAP, height];
    drawing.setAttribute("x", x);
    drawing.setAttribute("y", y);
    sheet.append(drawing);
    width = Math.max(width, x + Number(drawing.getAttribute("width")) + EXPORT_GAP);
    height = Math.max(height, y + Number(drawing.getAttribute("height")) + EXPORT_GAP);
  }
  for (const [name, value] of Object.entries({ width, height, viewBox: `0 0 ${width} ${height}` })) {
    sheet.setAttribute(name, value);
  }
  sheet.firstChild.textContent = themeRules(pane, sheet);
  return { blob: new Blob([new XMLSerializer().serializeToString(sheet)], { type: "image/svg+xml" }), width, height };
}

async function exportedPng({ blob, width, height }) {
  const image = h("img", { src: URL.createObjectURL(blob) });
  await image.decode();
  const scale = Math.min(2, MOST_PNG_SIDE / Math.max(width, height));
  const canvas = h("canvas", { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

/** `drawings()` gives fresh <svg> elements, each with a width and a height. */
export function exportButtons(name, drawings, inRow = false) {
  return ["SVG", "PNG"].map((kind) =>
    button(kind, `Save the ${name} as ${kind}`, async ({ target }) => {
      const svg = exportedSvg(target, drawings(), inRow);
      const href = URL.createObjectURL(kind === "SVG" ? svg.blob : await exportedPng(svg));
      h("a", { href, download: `${name}.${kind.toLowerCase()}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    }),
  );
}
