// The forms that add a check, save a sprite and save the case. One is open at a time.

import { byId, clamp, element, followDrags } from "./dom.js";
import { releaseKeys } from "./keys.js";
import { on, send } from "./link.js";
import { CELL, boxOfRegion, copyBox, dragBoxes, mark, regionOfBox } from "./picture.js";
import { playStretch, samplesOf, secondsOf } from "./sound.js";

const WAVE_BARS = 400;
const AUDIBLE = 0.03;

const openers = document.querySelectorAll("[data-opens]");
let openId = null;

/** The numbers in some of a form's fields, by name. */
const numbersIn = (fields, ...names) => Object.fromEntries(names.map((name) => [name, fields[name].valueAsNumber]));

// Each editor has `begin(moment)`, for when the rig has examined the paused frame, and `submit()`.

function textEditor(fields) {
  return {
    begin({ phrases }) {
      const choices = phrases.map(({ text, box }) => {
        const show = () => mark({ chosen: [box] });
        const onclick = () => {
          fields.text.value = text;
          fields.text.focus();
        };
        return element("button", { type: "button", onclick, onfocus: show, onpointerenter: show }, text);
      });
      const none = element("p", { className: "error" }, "No text was read here. Name the program's font with --font.");
      byId("phrases").replaceChildren(...(choices.length ? choices : [none]));
      fields.text.value = "";
    },
    submit: () => send("check_text", { text: fields.text.value }),
  };
}

function screenEditor(fields) {
  let moving = [];
  let ignored = [];
  const markAll = (...chosen) => mark({ moving: moving.map(boxOfRegion), ignored: ignored.map(boxOfRegion), chosen });

  function ignore(regions) {
    ignored = regions;
    const chips = regions.map((region) => {
      const onclick = () => {
        fields.ignore.focus();
        ignore(regions.filter((other) => other !== region));
      };
      const name = region.join(", ");
      return element("button", { type: "button", ariaLabel: `Stop ignoring ${name}`, onclick }, `${name} ×`);
    });
    byId("regions").replaceChildren(...chips);
    markAll();
  }

  fields.ignore.onclick = () => {
    if (!fields.ignore.form.reportValidity()) return;
    const { row, column, rows, columns } = numbersIn(fields, "row", "column", "rows", "columns");
    ignore([...ignored, [row, column, Math.min(rows, 24 - row), Math.min(columns, 32 - column)]]);
  };
  return {
    begin(moment) {
      moving = moment.moving;
      const fate = moment.has_every_frame ? "get a motion check of their own" : "are left out, since video could miss them";
      byId("moving").textContent = moving.length
        ? `The hatched cells are moving, and ${fate}.`
        : "Nothing is moving, so every cell is compared.";
      ignore([]);
      dragBoxes({ grid: CELL, onBox: (box, hasEnded) => (hasEnded ? ignore([...ignored, regionOfBox(box)]) : markAll(box)) });
    },
    submit: () => send("check_screen", { ignore: ignored, detail: fields.characters.checked ? "characters" : "pixels" }),
  };
}

function soundEditor(fields) {
  let samples = new Float32Array();
  let firstS = 0;
  let frameS = 0;
  const stretch = () => numbersIn(fields, "start", "end");
  const shareOf = (timeS) => (timeS - firstS) / secondsOf(samples) || 0;

  function shade() {
    const { start, end } = stretch();
    byId("stretch").setAttribute("x", shareOf(start));
    byId("stretch").setAttribute("width", Math.max(shareOf(end) - shareOf(start), 0));
  }

  function choose(...shares) {
    const timesS = shares.map((share) => firstS + clamp(share, 0, 1) * secondsOf(samples));
    fields.start.value = Math.min(...timesS).toFixed(2);
    fields.end.value = Math.max(...timesS).toFixed(2);
    shade();
  }

  on("setup", (setup) => (frameS = setup.frame_s));
  on("clip", ({ frame, data }) => ([firstS, samples] = [frame * frameS, samplesOf(data)]));
  followDrags(byId("wave"), (from, to) => choose(from.x, to.x));
  fields.start.oninput = fields.end.oninput = shade;
  fields.listen.onclick = () => playStretch(samples, Math.max(stretch().start - firstS, 0), stretch().end - firstS);
  return {
    begin() {
      const size = samples.length / WAVE_BARS;
      const levels = Array.from({ length: WAVE_BARS }, (_, n) => {
        const part = samples.subarray(n * size, (n + 1) * size);
        return Math.max(0, ...part) / 2 - Math.min(0, ...part) / 2;
      });
      const loudest = Math.max(...levels, 2 * AUDIBLE);
      const heights = levels.map((level) => 0.02 + (0.8 * level) / loudest);
      const bars = heights.map((height, n) => `M${n / WAVE_BARS} ${0.5 - height / 2}h${1 / WAVE_BARS}v${height}h${-1 / WAVE_BARS}z`);
      byId("levels").setAttribute("d", bars.join(""));
      const isAudible = (level) => level > AUDIBLE;
      if (levels.some(isAudible)) choose(levels.findIndex(isAudible) / WAVE_BARS, (levels.findLastIndex(isAudible) + 1) / WAVE_BARS);
      else choose(1 - 1 / secondsOf(samples), 1);
    },
    submit: () => send("check_sound", { start_s: stretch().start, end_s: stretch().end }),
  };
}

function spriteEditor(fields) {
  const box = () => numbersIn(fields, "left", "top", "width", "height");

  function show() {
    if (!Object.values(box()).every((number) => number >= 0 && number <= 256)) return;
    mark({ chosen: [box()] });
    copyBox(box(), byId("cut"));
  }

  function onBox(dragged) {
    for (const [name, value] of Object.entries(dragged)) fields[name].value = value;
    show();
  }

  fields.name.form.oninput = show;
  return {
    begin() {
      dragBoxes({ grid: 1, onBox });
      show();
    },
    submit: () => send("save_sprite", { name: fields.name.value, ...box() }),
  };
}

function saveEditor(fields) {
  on("name", ({ name }) => (fields.name.value = name));
  return { submit: () => send("save", { name: fields.name.value }) };
}

const editors = {
  "text-editor": textEditor(byId("text-editor").elements),
  "screen-editor": screenEditor(byId("screen-editor").elements),
  "sound-editor": soundEditor(byId("sound-editor").elements),
  "sprite-editor": spriteEditor(byId("sprite-editor").elements),
  "save-editor": saveEditor(byId("save-editor").elements),
};
for (const opener of openers) {
  const id = opener.dataset.opens;
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    editors[id].submit();
  };
  byId(id).onreset = (event) => {
    event.preventDefault();
    closeEditor();
  };
  opener.onclick = () => {
    closeEditor();
    releaseKeys();
    openId = id;
    send(editors[id].begin ? "examine" : "pause");
    if (!editors[id].begin) reveal();
  };
}

function reveal() {
  byId("verdict").hidden = true;
  byId(openId).hidden = false;
  for (const opener of openers) opener.ariaExpanded = opener.dataset.opens === openId;
  const first = byId(openId).querySelector("button, input");
  first.focus();
  first.select?.();
}

/** Closes the editor, and returns whether one was open. */
export function closeEditor() {
  if (!openId) return false;
  byId(openId).hidden = true;
  openId = null;
  for (const opener of openers) opener.ariaExpanded = false;
  mark({});
  dragBoxes(null);
  byId("screen").focus();
  return true;
}

on("moment", (moment) => {
  if (!editors[openId]?.begin) return;
  editors[openId].begin(moment);
  reveal();
});
on("done", closeEditor);
