// The list of steps.

import { byId, element } from "./dom.js";
import { on, send } from "./link.js";

const list = byId("steps");

function itemOf({ key, frame, when, kind, what, detail, problem }) {
  const item = element(
    "li",
    { className: kind === "load" || kind === "press" ? "" : "check" },
    element("span", { className: "when" }, when),
    element("span", { className: "kind" }, kind),
    element("span", { className: "what" }, what),
    element("span", { className: problem ? "detail error" : "detail" }, problem ?? detail),
  );
  item.dataset.frame = frame;
  if (key) {
    const ariaLabel = `Delete ${[kind, what, "at", when].filter(Boolean).join(" ")}`;
    const onclick = () => {
      byId("restart").focus(); // This button is about to go, and would take the focus with it.
      send("delete", { key });
    };
    item.append(element("button", { ariaLabel, title: "Delete", onclick }, "×"));
  }
  return item;
}

// The first steps are `kept`, and the rest replaced.
on("steps", ({ kept, steps }) => {
  const hasGrown = kept + steps.length > list.children.length;
  while (list.children.length > kept) list.lastChild.remove();
  list.append(...steps.map(itemOf));
  if (!hasGrown) return;
  // A check may go in anywhere, and presses only at the end.
  const newest = list.children[kept].matches(".check") ? list.children[kept] : list.lastChild;
  list.scrollTop = newest.offsetTop + newest.offsetHeight - list.clientHeight;
});

/** Dims the steps that playing on from this frame would drop. */
export function dimAfter(frame) {
  for (const item of list.children) item.classList.toggle("later", item.dataset.frame > frame);
}
