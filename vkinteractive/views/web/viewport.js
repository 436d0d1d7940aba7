// Pans and zooms a drawing within an element, by pointer, wheel and keys.
import { button, clamp } from "./dom.js";

const DRAG_THRESHOLD = 4;
const MOST_SCALE = 3;
const ZOOM_KEYS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };

export class Viewport {
  /** `changed(byUser)` follows each move. `clicked` and `doubleClicked` get a point of the drawing. */
  constructor(element, { changed, clicked, doubleClicked }) {
    Object.assign(this, { element, changed, x: 0, y: 0, scale: 1, size: [1, 1], width: 0, height: 0 });
    element.tabIndex = 0;
    let drag = null;
    element.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      drag = { x: event.clientX - this.x, y: event.clientY - this.y, moved: false };
      element.setPointerCapture(event.pointerId);
    });
    element.addEventListener("pointermove", (event) => {
      if (!drag) return;
      const [x, y] = [event.clientX - drag.x, event.clientY - drag.y];
      drag.moved ||= Math.hypot(x - this.x, y - this.y) > DRAG_THRESHOLD;
      if (drag.moved) this.moveTo(x, y, this.scale, true);
    });
    element.addEventListener("pointerup", (event) => {
      if (drag && !drag.moved) clicked(this.pointOf(event));
      drag = null;
    });
    element.addEventListener("pointercancel", () => (drag = null));
    element.addEventListener("dblclick", (event) => doubleClicked(this.pointOf(event)));
    element.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    element.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey) return;
      if (event.key in ZOOM_KEYS) this.zoom(ZOOM_KEYS[event.key]);
      else if (event.key === "0") this.fit(true);
    });
  }

  /** Reads the element's size, gives it to the SVG layers inside, and says whether it has changed. */
  measure() {
    const before = [this.width, this.height];
    [this.width, this.height] = [this.element.clientWidth, this.element.clientHeight];
    if (before[0] === this.width && before[1] === this.height) return false;
    for (const layer of this.element.querySelectorAll(":scope > svg"))
      for (const side of ["width", "height"]) layer.setAttribute(side, this[side]);
    return true;
  }

  get fitScale() {
    return Math.min(this.width / this.size[0], this.height / this.size[1]) || 1;
  }

  get centre() {
    return [(this.width / 2 - this.x) / this.scale, (this.height / 2 - this.y) / this.scale];
  }

  pointOf(event) {
    const { left, top } = this.element.getBoundingClientRect();
    return [(event.clientX - left - this.x) / this.scale, (event.clientY - top - this.y) / this.scale];
  }

  /** The wheel scrolls the page until the drawing has been clicked. A pinch, or Ctrl, always zooms. */
  wheel(event) {
    if (!event.ctrlKey && !event.metaKey && !this.element.matches(":focus")) return;
    event.preventDefault();
    this.zoom(Math.exp(-clamp(event.deltaY * (event.deltaMode ? 30 : 1), -150, 150) / 250), this.pointOf(event));
  }

  moveTo(x, y, scale, byUser = false) {
    const within = (offset, room, size) => (size <= room ? (room - size) / 2 : clamp(offset, room - size, 0));
    this.x = within(x, this.width, this.size[0] * scale);
    this.y = this.size[1] * scale <= this.height ? 0 : within(y, this.height, this.size[1] * scale);
    this.scale = scale;
    this.changed(byUser);
  }

  centreOn([x, y], scale = this.scale, byUser = false) {
    this.moveTo(this.width / 2 - x * scale, this.height / 2 - y * scale, scale, byUser);
  }

  zoom(factor, [x, y] = this.centre) {
    const scale = clamp(this.scale * factor, Math.min(this.fitScale, 1), MOST_SCALE);
    this.moveTo(this.x + x * (this.scale - scale), this.y + y * (this.scale - scale), scale, true);
  }

  fit(byUser = false) {
    this.moveTo(0, 0, Math.min(this.fitScale, 1.25), byUser);
  }

  /** Pans only if a rectangle of the drawing is not all in view. */
  reveal([x, y, width, height]) {
    const [left, top] = [this.x + x * this.scale, this.y + y * this.scale];
    const [right, bottom] = [left + width * this.scale, top + height * this.scale];
    if (left < 0 || top < 0 || right > this.width || bottom > this.height)
      this.centreOn([x + width / 2, y + height / 2]);
  }

  buttons() {
    return [
      button("−", "Zoom out", () => this.zoom(1 / 2)),
      button("+", "Zoom in", () => this.zoom(2)),
      button("Fit", "Show everything", () => this.fit(true)),
    ];
  }
}
