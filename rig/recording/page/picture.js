// The Spectrum's picture, and the boxes that are marked on it. A box is in the paper's pixels.

import { byId, clamp, followDrags } from "./dom.js";
import { on, send } from "./link.js";

export const CELL = 8;
const WIDTH = 256;
const HEIGHT = 192;
const BORDER = 48;

const canvas = byId("picture");
const marks = byId("marks");
let drawing = Promise.resolve();
let dragging = null;

// Decoding takes its own time, so each picture waits for the one before.
on("picture", ({ data }) => {
  drawing = drawing.then(() => draw(data)).catch(console.error);
});

async function draw(data) {
  try {
    const picture = await createImageBitmap(new Blob([data]));
    if (canvas.width !== picture.width) [canvas.width, canvas.height] = [picture.width, picture.height];
    canvas.getContext("2d").drawImage(picture, 0, 0);
    picture.close();
  } finally {
    send("drawn");
  }
}

export const boxOfRegion = ([row, column, rows, columns]) => ({
  left: column * CELL, top: row * CELL, width: columns * CELL, height: rows * CELL,
});
export const regionOfBox = ({ left, top, width, height }) => [top, left, height, width].map((n) => n / CELL);

/** Shows just these boxes, by their style: `moving`, `ignored` or `chosen`. */
export function mark(boxesByStyle) {
  const rectangles = Object.entries(boxesByStyle).flatMap(([style, boxes]) =>
    boxes.map(({ left, top, width, height }) => {
      const rectangle = document.createElementNS(marks.namespaceURI, "rect");
      for (const [name, value] of Object.entries({ x: left, y: top, width, height, class: style })) {
        rectangle.setAttribute(name, value);
      }
      return rectangle;
    }),
  );
  byId("boxes").replaceChildren(...rectangles);
}

/** Lets boxes be dragged out on a `grid`, and calls `onBox(box, hasEnded)`. Null stops that. */
export function dragBoxes(how) {
  dragging = how;
  marks.classList.toggle("draggable", how !== null);
}

followDrags(marks, (from, to, hasEnded) => {
  // A click only gives the picture the focus.
  if (!dragging || (from.x === to.x && from.y === to.y)) return;
  const { grid, onBox } = dragging;
  const span = (one, other, size) => {
    const [first, last] = [one, other].map((at) => Math.floor(clamp(at, 0, size - 1) / grid) * grid);
    return [Math.min(first, last), Math.abs(last - first) + grid];
  };
  const [[left, width], [top, height]] = [span(from.x, to.x, WIDTH), span(from.y, to.y, HEIGHT)];
  onBox({ left, top, width, height }, hasEnded);
});

/** Copies a box of the picture onto another canvas. */
export function copyBox({ left, top, width, height }, target) {
  const zoom = canvas.width / (WIDTH + 2 * BORDER);
  const source = [left + BORDER, top + BORDER, width, height].map((n) => n * zoom);
  [target.width, target.height] = [width, height];
  target.getContext("2d").drawImage(canvas, ...source, 0, 0, width, height);
}
