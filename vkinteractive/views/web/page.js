// The explorer in a saved file: every answer that it has was packed into the page.
import { unpacked } from "./dom.js";
import { Link, mount } from "./explorer.js";

const packed = Uint8Array.from(atob(document.getElementById("saved").textContent), (character) =>
  character.charCodeAt(0),
);
const saved = await unpacked(packed);
mount(document.getElementById("explorer"), new Link(saved), saved.panes);
