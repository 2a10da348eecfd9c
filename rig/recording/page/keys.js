// Turns the computer's keyboard, the keys on the page and gamepads into the keys that are down.

import { byId, element } from "./dom.js";
import { on, send } from "./link.js";

const ROWS = [[..."1234567890"], [..."QWERTYUIOP"], [..."ASDFGHJKL", "ENTER"], ["CAPS", ..."ZXCVBNM", "SYMBOL", "SPACE"]];
const SHIFTS = ["CAPS", "SYMBOL"];
const BY_CODE = {
  Space: "SPACE", Enter: "ENTER", NumpadEnter: "ENTER", Backspace: "CAPS+0",
  ShiftLeft: "CAPS", ShiftRight: "CAPS", AltLeft: "SYMBOL", AltRight: "SYMBOL",
};
// Each is up, down, left, right and fire.
const STICKS = {
  Joystick: ["JOY_UP", "JOY_DOWN", "JOY_LEFT", "JOY_RIGHT", "JOY_FIRE"],
  "Q A O P SPACE": ["Q", "A", "O", "P", "SPACE"],
  Sinclair: ["9", "8", "6", "7", "0"],
  Cursor: ["7", "6", "5", "8", "0"],
  "BASIC's arrows": ["CAPS+7", "CAPS+6", "CAPS+5", "CAPS+8", "ENTER"],
};
const STICK_CODES = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "ControlRight"];
const PAD = { faces: [0, 1, 2, 3], arrows: [12, 13, 14, 15], pushed: 0.5, pollMs: 8 };
// Long enough for a game that reads its keys ten times a second.
const LEAST_TAP_MS = 120;

// What each source holds down: a key's code, a button of the page, or the gamepads.
const held = new Map();
const buttons = new Map(ROWS.flat().map((name) => [name, pageKey(name)]));
const stick = () => STICKS[byId("stick").value] ?? [];
let sent = "";

function hold(source, chord) {
  if (chord) held.set(source, chord.split("+"));
  else held.delete(source);
  publish();
}

function publish() {
  const down = [...new Set([...held.values()].flat())].sort();
  if (down.join() === sent) return;
  sent = down.join();
  send("keys", { down });
  for (const [name, button] of buttons) button.ariaPressed = down.includes(name);
}

export function releaseKeys() {
  held.clear();
  publish();
}

addEventListener("blur", releaseKeys);
document.addEventListener("visibilitychange", releaseKeys);

// The computer's keyboard

/** Whether the focus is in a field or an editor, which then has every key. */
export const isTyping = ({ target }) => target.matches("form *, select");

function chordOf(event) {
  const letter = /^[a-z]$/i.test(event.key) && event.key.toUpperCase();
  // Alt or another alphabet may have changed the character, so the key's place is next best.
  const place = /^(?:Key|Digit|Numpad)(\w)$/.exec(event.code)?.[1];
  if (letter || place) return letter || place;
  // A control that has the focus needs the rest: Space, Enter, the arrows, and Shift for Tab.
  if (!event.target.matches("#screen, body")) return null;
  return BY_CODE[event.code] ?? stick()[STICK_CODES.indexOf(event.code)];
}

addEventListener("keydown", (event) => {
  const isShortcut = event.metaKey || (event.ctrlKey && event.code !== "ControlRight" && !held.has("ControlRight"));
  // On a Mac, no key is reported as coming up while Command is down.
  if (event.metaKey) releaseKeys();
  const chord = !isShortcut && !isTyping(event) && chordOf(event);
  if (!chord) return;
  event.preventDefault();
  // A key that is repeating may have gone down to work a button.
  if (!event.repeat) hold(event.code, chord);
});
addEventListener("keyup", (event) => {
  if (!held.has(event.code)) return;
  event.preventDefault();
  hold(event.code, null);
});

// The keys on the page

function pageKey(name) {
  const button = element("button", { ariaLabel: `Key ${name}`, ariaPressed: false, tabIndex: -1 }, name);
  button.classList.toggle("word", name.length > 1);
  if (SHIFTS.includes(name)) {
    // One pointer cannot hold two keys, so a shift stays down until the next key has come up.
    button.onclick = () => hold(button, held.has(button) ? null : name);
    return button;
  }
  let downMs = 0;
  let timer = 0;
  const push = () => {
    clearTimeout(timer);
    downMs = performance.now();
    hold(button, name);
  };
  const letGo = () => {
    timer = setTimeout(() => {
      for (const shift of SHIFTS) held.delete(buttons.get(shift));
      hold(button, null);
    }, downMs + LEAST_TAP_MS - performance.now());
  };
  button.onpointerdown = (event) => {
    button.setPointerCapture(event.pointerId);
    push();
  };
  button.onpointerup = button.onpointercancel = letGo;
  button.onclick = (event) => {
    if (event.detail) return; // A pointer's click has been dealt with. This is Enter or Space.
    push();
    letGo();
  };
  return button;
}

const keyboard = byId("keyboard");
keyboard.append(...buttons.values());
keyboard.firstChild.tabIndex = 0;
keyboard.onmousedown = (event) => event.preventDefault(); // The picture keeps the focus.
// Tab stops here once, and the arrows move among the keys.
keyboard.onkeydown = (event) => {
  const across = ROWS[0].length;
  const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
  const next = keyboard.children[[...keyboard.children].indexOf(event.target) + move];
  if (!next) return;
  event.preventDefault();
  [event.target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
};

// Gamepads

function switchesOf({ axes: [x, y], buttons: pad }) {
  const pushes = [-y, y, -x, x].map((push, n) => push > PAD.pushed || pad[PAD.arrows[n]]?.pressed);
  return [...pushes, PAD.faces.some((n) => pad[n]?.pressed)];
}

function pollGamepads() {
  const pads = document.hasFocus() ? navigator.getGamepads().filter(Boolean).map(switchesOf) : [];
  hold("gamepads", stick().filter((_, n) => pads.some((switches) => switches[n])).join("+"));
}

addEventListener("gamepadconnected", () => setInterval(pollGamepads, PAD.pollMs), { once: true });

on("setup", ({ abilities }) => {
  const names = Object.keys(STICKS).filter((name) => name !== "Joystick" || abilities.includes("joystick"));
  byId("stick").replaceChildren(...names.map((name) => new Option(name)));
});
