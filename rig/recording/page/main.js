// Shows the recorder's state, and works the playback controls.

import { byId } from "./dom.js";
import { closeEditor } from "./editors.js";
import { isTyping } from "./keys.js";
import { on, send } from "./link.js";
import { dimAfter } from "./steps.js";

const MODES = { playing: "Recording", paused: "Paused", busy: "Working", ended: "Ended", closed: "Closed" };
const VERDICTS = { pass: "Passed", fail: "Failed", error: "No verdict" };
const WHY_CLOSED = {
  stopped: "The rig has stopped. You can close this tab.",
  takenOver: "Another tab has taken over. Reload to take it back.",
  lost: "The connection was lost. If the rig is still running, reload to go on.",
};
const NEEDS_PROGRAM = "#player button, #position, [data-opens]:not(#save)";

const position = byId("position");
let setup = { abilities: [], frame_s: 0.02 };
let state = { mode: "busy", frame: 0, end: 0 };
let sought = null;
let isSeeking = false;
const canRewind = () => setup.abilities.includes("memory");

function say(text, tone = "") {
  Object.assign(byId("said"), { textContent: text, className: tone });
}

function showFrame(frame) {
  byId("time").textContent = `${(frame * setup.frame_s).toFixed(2)} s · ${frame}`;
  position.max = Math.max(state.end, frame);
  // The slider may be ahead of the picture.
  if (sought === null && !isSeeking && !position.matches(":active")) position.value = frame;
}

function bannerOf({ mode, frame, end, doing }) {
  if (mode !== "paused") return doing ?? "";
  if (!canRewind()) return "The picture is held, but the Spectrum runs on.";
  return frame < end ? "Playing on from here drops the later play." : "";
}

function showState(latest) {
  state = latest;
  const { mode, frame, speed } = state;
  document.body.dataset.mode = mode;
  byId("mode").textContent = MODES[mode];
  byId("banner").textContent = bannerOf(state);
  byId("pause").textContent = mode === "playing" ? "Pause" : "Resume";
  byId("speed").value = speed;
  for (const control of document.querySelectorAll(NEEDS_PROGRAM)) control.disabled = mode === "ended";
  if (mode === "playing") {
    closeEditor();
    say("");
    byId("verdict").hidden = true;
  }
  showFrame(frame);
  dimAfter(frame < state.end ? frame : Infinity);
}

on("setup", (message) => {
  setup = message;
  document.title = `${setup.program} · rig record`;
  byId("program").textContent = setup.program;
  byId("bench").textContent = `on ${setup.bench}`;
  byId("output").textContent = setup.output;
  for (const control of document.querySelectorAll("[data-needs]")) {
    control.hidden = !setup.abilities.includes(control.dataset.needs);
  }
  byId("screen").focus();
});
on("state", (latest) => {
  isSeeking = false;
  showState(latest);
  seek();
});
on("picture", ({ frame }) => showFrame(frame));
on("done", ({ said }) => say(said, "pass"));
on("refused", ({ said }) => say(said, "error"));
on("verdict", ({ verdict, said, report }) => {
  Object.assign(byId("verdict"), { hidden: false, className: `card ${verdict}` });
  Object.assign(byId("report"), { hidden: !report, href: report });
  byId("verdict-title").textContent = VERDICTS[verdict];
  byId("verdict-said").textContent = said;
  byId("verdict").focus();
});
on("closed", ({ why }) => {
  closeEditor();
  showState({ ...state, mode: "closed", doing: WHY_CLOSED[why] });
  for (const control of document.querySelectorAll("button, input, select")) control.disabled = true;
});

function togglePause() {
  send(state.mode === "playing" ? "pause" : "resume");
  byId("screen").focus();
}

function move(frames) {
  closeEditor();
  send("move", { frames });
}

function restart() {
  send("restart");
  byId("screen").focus();
}

byId("pause").onclick = togglePause;
byId("rewind").onclick = () => move(-Math.round(1 / setup.frame_s));
byId("back").onclick = () => move(-1);
byId("forward").onclick = () => move(1);
byId("restart").onclick = byId("another").onclick = restart;
byId("finish").onclick = () => send("finish");
byId("speed").onchange = ({ target }) => send("speed", { speed: Number(target.value) });
position.oninput = () => {
  closeEditor();
  sought = position.valueAsNumber;
  seek();
};

// The slider moves faster than the rig can follow, so only one place is asked for at a time.
function seek() {
  if (sought === null || isSeeking) return;
  send("seek", { frame: sought });
  [sought, isSeeking] = [null, true];
}

// After the mouse has used a control, the next key is meant for the game.
for (const control of document.querySelectorAll("#player .row :is(button, input), select")) {
  let byPointer = false;
  control.addEventListener("pointerdown", () => (byPointer = true));
  control.addEventListener(control.matches("button") ? "click" : "change", () => {
    if (byPointer) byId("screen").focus();
    byPointer = false;
  });
}

addEventListener("keydown", (event) => {
  const shortcut = { "-": "rewind", ",": "back", ".": "forward" }[event.key];
  if (event.key === "Escape") {
    if (!event.repeat && !closeEditor()) togglePause();
  } else if (shortcut && canRewind() && !isTyping(event) && !event.ctrlKey && !event.metaKey) {
    byId(shortcut).click();
  }
});
