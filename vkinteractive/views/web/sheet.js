// A sheet from sheets.py: where its cells lie, in pixels at full size, and the values known for them.
import { clamp, divmod, product } from "./dom.js";

const TEXEL_GAP = 5;
const MOST_FETCHED_WINDOWS = 8;
const MOST_CELLS_OF_A_SMALL_SHEET = 1200;
const ARRAYS = { int32: Int32Array, float32: Float32Array, float64: Float64Array };

/** One direction of a sheet: tiles, each of units, each of cells. Cells are numbered through all tiles. */
class SheetAxis {
  constructor(tiles, units, block, cell, gap, margin) {
    Object.assign(this, { tiles, units, block, cell });
    this.unitPitch = block * cell + gap;
    this.tileSize = units * this.unitPitch;
    // Room for a caption, also when a large tile is seen from afar.
    this.margin = Math.max(margin, this.tileSize * (tiles > 1 ? 0.1 : 0.05));
    this.tilePitch = this.tileSize + this.margin;
    this.size = tiles * this.tilePitch + 8;
    this.cells = tiles * units * block;
  }

  /** [tile, unit, cell within the unit] */
  split(number) {
    const [tile, within] = divmod(number, this.units * this.block);
    return [tile, ...divmod(within, this.block)];
  }

  join(tile, unit, within) {
    return (tile * this.units + unit) * this.block + within;
  }

  start(number) {
    const [tile, unit, within] = this.split(number);
    return this.margin + tile * this.tilePitch + unit * this.unitPitch + within * this.cell;
  }

  nearest(position) {
    const tile = clamp(Math.floor((position - this.margin) / this.tilePitch), 0, this.tiles - 1);
    const inTile = position - this.margin - tile * this.tilePitch;
    const unit = clamp(Math.floor(inTile / this.unitPitch), 0, this.units - 1);
    return this.join(tile, unit, clamp(Math.floor((inTile - unit * this.unitPitch) / this.cell), 0, this.block - 1));
  }

  /** The cell at a position, or -1 between tiles. */
  at(position) {
    const number = this.nearest(position);
    const inside = position - this.start(number);
    return inside >= 0 && inside < this.cell + TEXEL_GAP ? number : -1;
  }
}

export class Sheet {
  constructor(data, windows = []) {
    Object.assign(this, data);
    this.lanes = product(data.block);
    this.isEmpty = data.extents.includes(0);
    // A small sheet came whole, so its tiles are free to move.
    this.isSmall = product(data.extents) * this.lanes <= MOST_CELLS_OF_A_SMALL_SHEET;
    this.sentAcross = data.across;
    this.arrange(data.across);
    this.windows = [];
    for (const window of windows) this.keep(window, true);
  }

  /** Lays the tiles out `across` to a line, and gives the width and height. */
  arrange(across) {
    const { units, block, cell, extents } = this;
    const gap = this.lanes > 1 ? TEXEL_GAP : 0;
    // A narrow tile leaves room beside it for its caption.
    const margin = Math.max(this.wrap ? 40 : 28, extents[2] > 1 ? 90 - this.tile[0] * cell[0] : 0);
    this.across = across;
    this.columns = new SheetAxis(across, units[0], block[0], cell[0], gap, margin);
    this.rows = new SheetAxis(Math.ceil(extents[2] / across), units[1], block[1], cell[1], gap, 48);
    return this.isEmpty ? [1, 1] : [this.columns.size, this.rows.size];
  }

  /** The arrangement of a small sheet that is largest in a space, up to `mostScale`; then the lowest. */
  arrangeWithin(width, height, mostScale) {
    let best = { scale: 0, across: this.sentAcross };
    const slices = this.isSmall ? this.extents[2] : 0;
    for (let lines = slices; lines > 0; lines--) {
      const across = Math.ceil(slices / lines);
      const size = this.arrange(across);
      const scale = Math.min(width / size[0], height / size[1], mostScale);
      if (scale >= best.scale) best = { scale, across };
    }
    return this.arrange(best.across);
  }

  /** The place of a cell, or null if it is blank. */
  placeAt(column, row) {
    return column < 0 || row < 0 ? null : this.placeOf(this.columns.split(column), this.rows.split(row));
  }

  placeOf([tileX, x, laneX], [tileY, y, laneY]) {
    const [z, lane] = [tileY * this.across + tileX, laneY * this.block[0] + laneX];
    const place = this.wrap ? [x + y * this.wrap, 0, z, lane] : [x, y, z, lane];
    return place[0] < this.extents[0] && z < this.extents[2] ? place : null;
  }

  cellOf([x, y, z, lane]) {
    if (this.wrap) [y, x] = divmod(x, this.wrap);
    const [tileY, tileX] = divmod(z, this.across);
    const [laneY, laneX] = divmod(lane, this.block[0]);
    return [this.columns.join(tileX, x, laneX), this.rows.join(tileY, y, laneY)];
  }

  keep(window, isFirst = false) {
    const { buffer } = Uint8Array.from(atob(window.data), (character) => character.charCodeAt(0));
    this.isFloat = window.dtype === "float32";
    const kept = { ...window, isFirst, values: new ARRAYS[window.dtype](buffer) };
    this.fetched = isFirst ? [] : [...this.fetched.slice(1 - MOST_FETCHED_WINDOWS), kept];
    const first = this.windows.filter((other) => other.isFirst).concat(isFirst ? [kept] : []);
    this.windows = [...first, ...this.fetched].sort((a, b) => a.step - b.step);
  }

  /** A cell's value if it is known. With `roughly`, that of the nearest cell which was sampled. */
  valueAt(column, row, roughly = false) {
    if (this.across !== this.sentAcross) {
      const [[tileX, inX], [tileY, inY]] = [divmod(column, this.tile[0]), divmod(row, this.tile[1])];
      const [sentY, sentX] = divmod(tileY * this.across + tileX, this.sentAcross);
      [column, row] = [sentX * this.tile[0] + inX, sentY * this.tile[1] + inY];
    }
    for (const { left, top, columns, rows, step, values } of this.windows) {
      if (!roughly && ((column - left) % step || (row - top) % step)) continue;
      const [i, j] = [Math.floor((column - left) / step), Math.floor((row - top) / step)];
      if (i >= 0 && j >= 0 && i < columns && j < rows) return values[j * columns + i];
    }
    return undefined;
  }

  covers([left, right], [top, bottom], step) {
    return (
      this.isSmall ||
      this.windows.some(
        (w) =>
          w.step <= step &&
          w.left <= left &&
          w.top <= top &&
          right < w.left + w.columns * w.step &&
          bottom < w.top + w.rows * w.step,
      )
    );
  }
}
