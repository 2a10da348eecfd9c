"use strict";
(() => {
const WIDTH = 320, HEIGHT = 240, CELL = 8, COLUMNS = WIDTH / CELL, CELLS = COLUMNS * HEIGHT / CELL;
const PIXELS = WIDTH * HEIGHT, BIT_BYTES = PIXELS / 8, UNCHANGED = 254, SPELT_OUT = 255;
const SHADES = 16, CHUNKS_KEPT = 3, MOST_KEY_LANES = 4, THUMBNAILS = 20;
const DIFFERS = [255, 0, 255];

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const count = (number, thing) => `${number} ${thing}${number === 1 ? "" : "s"}`;

function element(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/** Unpack a chunk into pictures, each with a palette index for every pixel. See packing.py. */
async function unpack({at, layout, data}) {
  const packed = new Blob([Uint8Array.from(atob(data), letter => letter.charCodeAt(0))]);
  const inflated = packed.stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(inflated).arrayBuffer());
  const pictures = [], byColumns = layout === "columns";
  let pairAt = at.length * BIT_BYTES, rawAt = pairAt + at.length * CELLS * 2;
  for (let number = 0; number < at.length; number++) {
    const bits = number * BIT_BYTES, picture = new Uint8Array(PIXELS), before = pictures.at(-1);
    if (layout === "changes" && number) {
      for (let i = bits; i < bits + BIT_BYTES; i++) bytes[i] ^= bytes[i - BIT_BYTES];
    }
    for (let cell = 0; cell < CELLS; cell++) {
      const dark = bytes[pairAt++], light = bytes[pairAt++];
      const corner = Math.floor(cell / COLUMNS) * CELL * WIDTH + cell % COLUMNS * CELL;
      for (let y = 0; y < CELL; y++) {
        for (let x = 0, pixel = corner + y * WIDTH; x < CELL; x++, pixel++) {
          const bit = byColumns ? bytes[bits + cell * CELL + x] << y : bytes[bits + (pixel >> 3)] << x;
          if (dark === SPELT_OUT) picture[pixel] = bytes[rawAt++];
          else if (dark === UNCHANGED) picture[pixel] = before[pixel];
          else picture[pixel] = bit & 0x80 ? light : dark;
        }
      }
    }
    pictures.push(picture);
  }
  return pictures;
}

/** Fill a canvas with a picture, given the colour of each of its pixels. */
function paint(canvas, colourOf) {
  const image = new ImageData(WIDTH, HEIGHT), small = new OffscreenCanvas(WIDTH, HEIGHT);
  for (let pixel = 0, i = 0; pixel < PIXELS; pixel++) {
    const colour = colourOf(pixel);
    image.data[i++] = colour[0];
    image.data[i++] = colour[1];
    image.data[i++] = colour[2];
    image.data[i++] = 255;
  }
  small.getContext("2d").putImageData(image, 0, 0);
  drawCentred(canvas, small);
}

/** Draw an image in the middle of a canvas, at the film's own scale if it fits. */
function drawCentred(canvas, image) {
  const context = canvas.getContext("2d");
  const zoom = Math.min(canvas.width / Math.max(WIDTH, image.width), canvas.height / image.height);
  const width = image.width * zoom, height = image.height * zoom;
  context.imageSmoothingEnabled = !Number.isInteger(zoom);
  context.fillStyle = "#30343a";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, (canvas.width - width) / 2, (canvas.height - height) / 2, width, height);
}

/** One film, and the parts of the page that show it. */
class Side {
  #unpacked = new Map();

  constructor(film, root, lanes) {
    Object.assign(this, {film, root, lanes});
    this.canvas = root.querySelector("canvas");
    this.rows = [...root.querySelectorAll(".film-steps button")];
  }

  within(at) {
    return clamp(at, this.film.start, this.film.end);
  }

  async picture(at) {
    const {chunks} = this.film, number = Math.max(chunks.findLastIndex(each => each.at[0] <= at), 0);
    const pictures = await this.#pictures(number);
    return pictures[Math.max(chunks[number].at.findLastIndex(each => each <= at), 0)];
  }

  #pictures(number) {
    const pictures = this.#unpacked.get(number) ?? unpack(this.film.chunks[number]);
    this.#unpacked.delete(number);
    this.#unpacked.set(number, pictures);
    if (this.#unpacked.size > CHUNKS_KEPT) this.#unpacked.delete(this.#unpacked.keys().next().value);
    return pictures;
  }

  /** The number of the step that is under way, or else of the last that has ended. */
  stepAt(at) {
    const {steps} = this.film, underWay = steps.findLastIndex(step => step.start <= at && at <= step.end);
    const failed = steps.findLastIndex(step => step.answer !== "met" && step.end === at);
    if (failed >= 0) return failed;
    return underWay >= 0 ? underWay : steps.findLastIndex(step => step.start <= at);
  }

  /** The number of a step that has a picture for this view: the chosen one, or else the last. */
  stepWith(view, chosen) {
    const {steps} = this.film;
    return steps[chosen]?.stills[view] ? chosen : steps.findLastIndex(step => step.stills[view]);
  }

  async still(view, step) {
    const image = new Image();
    image.src = `data:image/png;base64,${this.film.steps[step].stills[view]}`;
    await image.decode();
    return image;
  }

  draw(picture, canvas = this.canvas) {
    paint(canvas, pixel => this.film.palette[picture[pixel]]);
  }

  /** Show the keys and the step of a moment, and return its caption. */
  describe(at, number, view) {
    const {takes, presses, steps} = this.film, step = steps[number];
    const take = takes.findLast(each => each.start <= at) ?? takes[0];
    const down = presses.filter(press => press.start <= at && at < press.end).map(press => press.key);
    for (const key of this.root.querySelectorAll("[data-key]")) {
      key.classList.toggle("down", down.includes(key.dataset.key));
    }
    if (number !== this.shownStep) {
      this.rows[this.shownStep]?.removeAttribute("aria-current");
      this.#showRow(this.rows[this.shownStep = number]);
      const words = [this.rows.length ? "" : step?.label, step?.said];
      this.root.querySelector(".film-said").textContent = words.filter(Boolean).join(": ");
    }
    const frame = `${view ? `${view} at frame` : "Frame"} ${at - take.start + take.first_frame}`;
    const words = down.length ? `${frame}, ${down.join(" + ")} down` : frame;
    return this.root.querySelector("figcaption").textContent = words;
  }

  #showRow(row) {
    if (!row) return;
    const list = row.closest("ol");
    row.setAttribute("aria-current", "step");
    list.scrollTop = clamp(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight, row.offsetTop);
  }

  /**
   * Draw the lanes of the time line. `share` says how far along it a place in this film is.
   * One of two films has a `prefix` for its name, and no room for thumbnails.
   */
  layOut(share, prefix) {
    const {steps, presses} = this.film;
    const lane = (name, className = "") => {
      const made = element("div", this.lanes, {className: `film-lane ${className}`});
      made.dataset.name = name;
      return made;
    };
    const span = (parent, {start, end}, properties) => {
      const [left, right] = [start, end].map(at => 100 * share(this.within(at)));
      Object.assign(element("i", parent, properties).style, {left: `${left}%`, width: `${right - left}%`});
    };
    this.lanes.replaceChildren();
    this.strip = prefix ? null : lane("", "strip");
    const stepLane = lane(`${prefix}Steps`, "steps");
    for (const step of steps) span(stepLane, step, {className: step.answer, textContent: step.label});
    const keys = [...new Set(presses.map(press => press.key))], keyLanes = new Map();
    const own = keys.length > MOST_KEY_LANES ? this.#longestHeld(keys).slice(0, MOST_KEY_LANES - 1) : keys;
    for (const key of own) keyLanes.set(key, lane(key));
    const others = own.length < keys.length && lane("other keys");
    for (const press of presses) span(keyLanes.get(press.key) ?? others, press);
  }

  #longestHeld(keys) {
    const held = Object.fromEntries(keys.map(key => [key, 0]));
    for (const {key, start, end} of this.film.presses) held[key] += end - start;
    return keys.toSorted((one, other) => held[other] - held[one]);
  }

  async drawStrip() {
    const {start, end} = this.film;
    for (let number = 0; this.strip && number < THUMBNAILS; number++) {
      const canvas = element("canvas", this.strip, {width: WIDTH / 2, height: HEIGHT / 2});
      Object.assign(canvas.style, {left: `${100 * number / THUMBNAILS}%`, width: `calc(${100 / THUMBNAILS}% - 1px)`});
      this.draw(await this.picture(start + (end - start) * (number + 0.5) / THUMBNAILS), canvas);
    }
  }
}

/**
 * The time line that the films share. An anchor is a moment at which they are lined up: the load,
 * and perhaps the start of each step. It has a frame on the line (`at`) and in each film (`places`).
 * A film that reaches its next anchor first stands still until the other has too.
 */
class TimeLine {
  constructor(sides, byStep) {
    this.anchors = [{at: 0, places: sides.map(() => 0)}];
    const [steps, others] = sides.map(side => side.film.steps);
    let from = 0;
    for (const step of byStep ? steps : []) {
      const match = others.findIndex((other, number) => number >= from && other.label === step.label);
      if (match < 0) continue;
      const last = this.anchors.at(-1), places = [step.start, others[match].start];
      this.anchors.push({at: last.at + Math.max(...places.map((at, n) => at - last.places[n])), places});
      from = match + 1;
    }
    this.start = Math.min(...sides.map((side, n) => this.at(n, side.film.start)));
    this.end = Math.max(...sides.map((side, n) => this.at(n, side.film.end)));
  }

  /** Where on the line a place in film `n` is. */
  at(n, place) {
    const anchor = this.anchors.findLast(each => each.places[n] <= place);
    return anchor.at + place - anchor.places[n];
  }

  place(n, at) {
    const number = this.anchors.findLastIndex(each => each.at <= at), anchor = this.anchors[number];
    return Math.min(anchor.places[n] + at - anchor.at, this.anchors[number + 1]?.places[n] ?? Infinity);
  }
}

class Player {
  at = 0;
  view = "Film";
  /** The step that was picked, of the leading film. Several may share a frame. */
  chosen = null;
  #playing = null;
  /** Counts the calls of #show, so that one which a later one has overtaken draws nothing. */
  #turn = 0;

  constructor(root) {
    const all = selector => [...root.querySelectorAll(selector)];
    this.root = root;
    this.sides = all("script").map((script, n) =>
      new Side(JSON.parse(script.textContent), all(".film-side")[n], all(".film-lanes")[n]));
    // The step buttons follow one film, the leader: one with a failed step, or else the last.
    const wrong = this.sides.findLastIndex(side => side.film.steps.some(step => step.answer !== "met"));
    this.leader = wrong >= 0 ? wrong : this.sides.length - 1;
    this.steps = this.sides[this.leader].film.steps;
    this.framesPerS = this.sides[0].film.frames_per_s;
    this.slider = root.querySelector("[type=range]");
    this.between = root.querySelector(".film-between");
    this.viewButtons = all("[data-view]");

    this.slider.oninput = () => this.go(this.slider.valueAsNumber);
    for (const button of all("[data-do]")) button.onclick = () => this[button.dataset.do]();
    for (const button of this.viewButtons) {
      const {view} = button.dataset;
      button.onclick = () => this.showView(view);
      button.disabled = view !== "Film" && this.sides.every(side => side.stepWith(view) < 0);
    }
    this.sides[0].rows.forEach((row, number) => row.onclick = () => this.choose(number));
    for (const box of all("[type=checkbox]")) box.onchange = () => this.lineUp(box.checked);

    this.lineUp(root.querySelector("[type=checkbox]")?.checked);
    if (wrong >= 0) this.go(this.line.at(wrong, this.sides[wrong].film.end));
    this.sides[0].drawStrip();
  }

  lineUp(byStep) {
    const place = this.line ? this.#places()[this.leader] : 0;
    const line = this.line = new TimeLine(this.sides, byStep);
    Object.assign(this.slider, {min: line.start, max: line.end});
    this.sides.forEach((side, n) => side.layOut(
      at => (line.at(n, at) - line.start) / Math.max(line.end - line.start, 1),
      this.between ? `${n + 1}. ` : ""));
    this.go(line.at(this.leader, place));
  }

  /** Stop, and show a moment. */
  go(at, view = "Film", chosen = null) {
    this.#setPlaying(null);
    Object.assign(this, {at: clamp(at, this.line.start, this.line.end), view, chosen});
    return this.#show();
  }

  back() { this.go(this.at - 1); }
  forward() { this.go(this.at + 1); }
  previousStep() { this.#moveStep(-1); }
  nextStep() { this.#moveStep(1); }

  /** Show the moment at which a step ended. */
  choose(number) {
    this.go(this.line.at(this.leader, this.steps[number].end), "Film", number);
  }

  showView(view) {
    if (view === "Film") return this.go(this.at, view, this.chosen);
    const leads = this.sides[this.leader].stepWith(view) >= 0;
    const n = leads ? this.leader : this.sides.findIndex(side => side.stepWith(view) >= 0);
    if (n < 0) return;
    const number = this.sides[n].stepWith(view, leads ? this.chosen : null);
    this.go(this.line.at(n, this.sides[n].film.steps[number].end), view, leads ? number : null);
  }

  async play() {
    if (this.#playing) return this.go(this.at);
    this.go(this.at < this.line.end ? this.at : this.line.start);
    const playing = {}, speed = this.root.querySelector("select");
    this.#setPlaying(playing);
    for (let exact = this.at, lastMs = performance.now(); this.at < this.line.end;) {
      await new Promise(requestAnimationFrame);
      if (this.#playing !== playing) return;
      const nowMs = performance.now();
      exact += Math.min(nowMs - lastMs, 250) / 1000 * this.framesPerS * speed.value;
      lastMs = nowMs;
      this.at = Math.min(Math.floor(exact), this.line.end);
      await this.#show();
    }
    if (this.#playing === playing) this.#setPlaying(null);
  }

  /** Go to where two films next begin to differ. From the end, it looks from the start. */
  async nextDifference() {
    if (!this.between) return;
    const {start, end} = this.line, from = this.at, length = end - start + 1;
    await this.go(from);
    const turn = this.#turn;
    let differed = true, first = null;
    for (let passed = 0; passed <= length; passed++) {
      const at = start + (from - start + passed) % length, [one, other] = await this.#picturesAt(at);
      if (turn !== this.#turn) return;
      const differs = one.some((shade, pixel) => differ(shade, other[pixel]));
      if (differs && passed && (!differed || at === start)) {
        first = at;
        break;
      }
      differed = differs;
    }
    if (first !== null) return this.go(first);
    this.between.querySelector("figcaption").textContent = "No frame differs";
  }

  /** Act on a key, and say whether it was one of the player's. */
  press({key, shiftKey, target}) {
    const frames = shiftKey ? Math.round(this.framesPerS) : 1, isWithin = this.root.contains(target);
    const actions = {
      " ": !target.matches("button, [type=checkbox], summary, audio") && (() => this.play()),
      ArrowLeft: () => this.go(this.at - frames),
      ArrowRight: () => this.go(this.at + frames),
      "[": () => this.previousStep(),
      "]": () => this.nextStep(),
      Home: isWithin && (() => this.go(this.line.start)),
      End: isWithin && (() => this.go(this.line.end)),
      n: () => this.nextDifference(),
    };
    for (const {dataset: {view}} of this.viewButtons) actions[view[0].toLowerCase()] = () => this.showView(view);
    const action = actions[key.length === 1 ? key.toLowerCase() : key];
    if (action) action();
    return Boolean(action);
  }

  #moveStep(by) {
    const place = this.#places()[this.leader], {steps} = this;
    let number = this.chosen + by;
    if (this.chosen === null) {
      number = by > 0 ? steps.findIndex(step => step.end > place) : steps.findLastIndex(step => step.end < place);
    }
    if (steps[number]) this.choose(number);
    else this.go(by > 0 ? this.line.end : this.line.start, "Film", this.chosen);
  }

  #setPlaying(playing) {
    this.#playing = playing;
    this.root.querySelector(".film-play").textContent = playing ? "Pause" : "Play";
  }

  #places(at = this.at) {
    return this.sides.map((side, n) => side.within(this.line.place(n, at)));
  }

  #picturesAt(at) {
    return Promise.all(this.#places(at).map((place, n) => this.sides[n].picture(place)));
  }

  async #show() {
    const {at, view, sides} = this, turn = ++this.#turn, places = this.#places();
    const chosen = sides.map((_, n) => n === this.leader ? this.chosen : null);
    const withStill = sides.map((side, n) => side.stepWith(view, chosen[n]));
    this.slider.value = at;
    this.root.setAttribute("aria-busy", "true");
    const pictures = await this.#picturesAt(at);
    const stills = await Promise.all(sides.map((side, n) => withStill[n] >= 0 && side.still(view, withStill[n])));
    if (turn !== this.#turn) return;

    const words = sides.map((side, n) => {
      if (!stills[n]) {
        side.draw(pictures[n]);
        return side.describe(places[n], chosen[n] ?? side.stepAt(places[n]));
      }
      drawCentred(side.canvas, stills[n]);
      return side.describe(side.film.steps[withStill[n]].end, withStill[n], view);
    });
    if (this.between) this.#showDifference(...pictures);
    const seconds = frames => (frames / this.framesPerS).toFixed(2);
    this.root.querySelector(".film-clock").textContent = `${seconds(at)} of ${seconds(this.line.end)} s`;
    this.slider.setAttribute("aria-valuetext", `${seconds(at)} s. ${words.join(". ")}`);
    for (const button of this.viewButtons) button.setAttribute("aria-pressed", button.dataset.view === view);
    this.root.removeAttribute("aria-busy");
  }

  #showDifference(one, other) {
    const dimmed = this.sides[1].film.palette.map(([r, g, b]) => Array(3).fill((r + g + b) / 9));
    let differing = 0;
    paint(this.between.querySelector("canvas"), pixel => {
      if (!differ(one[pixel], other[pixel])) return dimmed[other[pixel]];
      differing++;
      return DIFFERS;
    });
    this.between.querySelector("figcaption").textContent = differing ? count(differing, "pixel") : "The same";
  }
}

/** Whether two shades are both known, and are not the same. */
function differ(one, other) {
  return one !== other && one < SHADES && other < SHADES;
}

const players = [...document.querySelectorAll(".film")].map(root => new Player(root));

// Keys go to the player that has the focus, or else to the one that is most in view.
document.addEventListener("keydown", event => {
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  if (event.target.matches("select, textarea, audio, input:not([type=range], [type=checkbox])")) return;
  const inView = ({root}) => {
    const {top, bottom, height} = root.getBoundingClientRect();
    return (Math.min(bottom, innerHeight) - Math.max(top, 0)) / Math.min(height, innerHeight);
  };
  const player = players.find(each => each.root.contains(event.target))
    ?? players.find(each => inView(each) > 0.5);
  if (player?.press(event)) event.preventDefault();
});
})();
