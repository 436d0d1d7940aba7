// What is written beside the sheets: the arithmetic of one element, and a summary of all.
import { button, clamp, h } from "./dom.js";
import { arithmetic, coordinatesOf, unravel } from "./layout.js";
import { exactNumber, shortNumber, valueColour } from "./values.js";

// A picture this small is enlarged, which must not blur its pixels.
const MOST_CRISP_ROWS = 70;

export function describeSpot(tensor, spot) {
  const value = tensor.valueOf(spot);
  const isTruth = tensor.layout.dtype === "bool" && spot.index;
  const written = () => (isTruth ? (value ? "True" : "False") : exactNumber(value, tensor.elements.sheet.isFloat));
  const holds = value === undefined ? "" : written();
  const lane = `texel (${spot.place.slice(0, 3).join(", ")}), lane ${spot.place[3]}`;
  if (!spot.index) return `${lane} is padding${holds && ` and holds ${holds}`}`;
  return `${tensor.name}[${spot.index.join(", ") || "()"}]${holds && ` = ${holds}`} is in ${lane}`;
}

export function spotReadout(tensor, spot) {
  const headline = h("div.headline", {}, describeSpot(tensor, spot));
  if (!spot.index)
    return [headline, h("div.muted", {}, "The packed axis is rounded up to a multiple of four. No element is here.")];
  const { layout } = tensor;
  const named = (letters, numbers) => `${[...letters].join(", ")} = ${numbers.toReversed().join(", ")}`;
  const steps = arithmetic(layout, spot.index).map(([what, formula, numbers, result]) => {
    const working = [formula, numbers].filter((text) => text !== String(result)).map((text) => `${text} = `);
    return h("span", {}, h("b", {}, what), " = ", working, h("b", {}, String(result)));
  });
  const given = [named("nchw", coordinatesOf(layout, spot.index)), named("NCHW", layout.sizes)];
  if (layout.shape.length > 4) given.push(`n runs over the first ${layout.shape.length - 3} axes`);
  const spans = given.map((text) => h("span", {}, text));
  return [headline, h("div.muted.steps", {}, spans), h("div.steps", {}, steps)];
}

/** The picture, if the tensor is one. Pointing at it is pointing at its first channel. */
export function pictureOf({ picture, layout }, pointed, clicked) {
  const indexAt = ({ offsetX, offsetY, target }) => {
    const along = (share, size) => clamp(Math.floor(share * size), 0, size - 1);
    const [width, height] = layout.sizes;
    const offset = along(offsetY / target.height, height) * width + along(offsetX / target.width, width);
    return unravel(offset, layout.shape);
  };
  return (
    picture &&
    h("img.picture", {
      src: picture,
      style: layout.sizes[1] <= MOST_CRISP_ROWS && "image-rendering: pixelated",
      alt: "The tensor as a picture",
      title: "Click to zoom to a pixel",
      onpointermove: (event) => pointed(indexAt(event)),
      onpointerleave: () => pointed(null),
      onclick: (event) => clicked(indexAt(event)),
    })
  );
}

/** The histogram doubles as the key to the colours. `goTo` gets the index of a NaN. */
export function summaryOf({ summary }, goTo) {
  const { low, high, histogram, nans, infinities, nan_indices: nanIndices } = summary;
  const tallest = Math.max(...histogram, 1);
  const bars = histogram.map((hits, bin) =>
    h("i", {
      style: `--share: ${hits ? Math.max(hits / tallest, 0.04) : 0}; border-color: rgb(${valueColour(bin, [0, histogram.length - 1])})`,
    }),
  );
  const end = (name, value) => h("span", {}, `${infinities ? "finite " : ""}${name} ${shortNumber(value)}`);
  const range = [
    h("div.histogram", { title: summary.is_sampled ? "Histogram of a sample" : "Histogram" }, bars),
    h("div.ends", {}, end("min", low), end("max", high)),
  ];
  let next = 0;
  const nanText = `${nans.toLocaleString("en")} NaN${nans > 1 ? "s" : ""}`;
  return h(
    "div.summary",
    {},
    histogram.some(Boolean) ? range : "No finite values",
    h(
      "div.ends.bad",
      {},
      nans > 0 && button(`${nanText} ▸`, "Go to the next NaN", () => goTo(nanIndices[next++ % nanIndices.length])),
      infinities > 0 && `${infinities.toLocaleString("en")} infinite`,
    ),
  );
}
