// Finds and makes elements. Text only ever goes in as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** Calls `onDrag(from, to, hasEnded)` as the pointer drags over an SVG, in the SVG's own units. */
export function followDrags(svg, onDrag) {
  const pointOf = (event) =>
    new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  let from = null;
  svg.onpointerdown = (event) => {
    svg.setPointerCapture(event.pointerId);
    from = pointOf(event);
  };
  svg.onpointermove = (event) => {
    if (from) onDrag(from, pointOf(event), false);
  };
  svg.onpointerup = svg.onpointercancel = (event) => {
    if (from) onDrag(from, pointOf(event), true);
    from = null;
  };
}
