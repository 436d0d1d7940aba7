// How a value is written and coloured. THEME comes from theme.py.
import { clamp } from "./dom.js";

const notFiniteText = (value) => (Number.isNaN(value) ? "NaN" : value > 0 ? "inf" : "-inf");

/** In about six characters, to fit a lane. */
export function shortNumber(value) {
  const size = Math.abs(value);
  if (!Number.isFinite(value)) return notFiniteText(value);
  if (Object.is(value, -0)) return "-0";
  if (Number.isInteger(value) && size < 1e6) return String(value);
  if (size < 0.001 || size >= 1e5) return value.toExponential(1).replace("e+", "e");
  return String(Number(value.toFixed(Math.max(0, 3 - String(Math.floor(size)).length + (size < 1)))));
}

/** With as many digits as tell it from every other float32. */
export function exactNumber(value, isFloat) {
  if (!Number.isFinite(value)) return notFiniteText(value);
  if (Object.is(value, -0)) return "-0";
  for (let digits = 1; isFloat && digits < 10; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return String(rounded);
  }
  return String(value);
}

export const channelsOf = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

const NOT_FINITE = channelsOf(THEME.notFinite);
const RAMP = Array.from({ length: 256 }, (_, level) => {
  const position = (level / 255) * (THEME.ramp.length - 1);
  const [from, to] = [Math.floor(position), Math.ceil(position)].map((stop) => channelsOf(THEME.ramp[stop]));
  return from.map((channel, at) => Math.round(channel + (to[at] - channel) * (position % 1)));
});

/** Red, green and blue. */
export function valueColour(value, [low, high]) {
  if (!Number.isFinite(value)) return NOT_FINITE;
  return RAMP[high > low ? clamp(Math.round(((value - low) / (high - low)) * 255), 0, 255) : 128];
}

export const inkOn = ([red, green, blue]) => (0.299 * red + 0.587 * green + 0.114 * blue > 125 ? "#111" : "#fff");
