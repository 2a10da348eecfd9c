// Steps through a game. The address holds the place, so a link can point at a ply or a finding.
const CLIP_FRAME_MS = 450;
let game = 0;
let steps = [];
let current = 0;
let clipTimer;

const findingRow = (number) => byId(`finding-${game}-${number}`);
const goTo = (step) => { location.hash = `game=${game}&step=${step}`; };
const ringed = (cells, colour) => Object.fromEntries(cells.map((cell) => [cell, colour]));

function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function markCurrent(parent, index) {
  [...parent.children].forEach((child, n) => child.toggleAttribute("aria-current", n === index));
}

function openGame(number) {
  game = number;
  steps = JSON.parse(byId(`steps-${game}`).textContent);
  byId("game").value = game;
  byId("plies").replaceChildren(...steps.map((step, n) => make("button", {
    className: step.findings.map((finding) => findingRow(finding).dataset.style).join(" "),
    title: `Ply ${step.ply}`,
    onclick: () => goTo(n),
  })));
}

function showClipFrame(clip, index) {
  byId("frame").src = clip[index];
  markCurrent(byId("clip"), index);
}

function playClip(index = 0) {
  const { clip, picture } = steps[current];
  clearTimeout(clipTimer);
  showClipFrame(clip, index < clip.length ? index : clip.indexOf(picture));
  if (index < clip.length) clipTimer = setTimeout(() => playClip(index + 1), CLIP_FRAME_MS);
}

function showFrames({ picture, read, clip, seconds }) {
  clearTimeout(clipTimer);
  byId("frame-caption").textContent = `Captured at ${seconds.toFixed(2)} s`;
  byId("frame").src = picture;
  byId("pixels").src = read;
  byId("pixels").parentNode.style.visibility = read ? "visible" : "hidden";
  byId("clip").replaceChildren(...clip.map((src, n) => make("img", {
    src, alt: `Frame ${n + 1} of the clip`, onclick: () => showClipFrame(clip, n),
  })));
  markCurrent(byId("clip"), clip.indexOf(picture));
  byId("play-clip").hidden = clip.length < 2;
}

function showBoards({ expected, marked, choice, move }) {
  byId("expected-caption").textContent = marked.length ? "Expected; the ringed cells differ" : "Expected";
  drawBoard(byId("expected"), expected, ringed(marked, "var(--text)"));
  byId("heat").parentNode.style.visibility = choice ? "visible" : "hidden";
  if (!choice) return;
  const right = choice.allowed.includes(move);
  byId("heat-caption").textContent =
    `Scores of ${choice.level}; allowed in green${right ? "" : ", seen in red"}`;
  const rings = { ...ringed(choice.allowed, "var(--pass)"), ...ringed(right ? [] : [move], "var(--fail)") };
  drawBoard(byId("heat"), choice.board, rings, choice.scores);
}

function showFindings({ findings, text }) {
  byId("said").replaceChildren(...findings.map(findingRow).map((row) => {
    const line = make("p", { textContent: ` ${row.querySelector(".message").textContent}` });
    line.prepend(row.querySelector(".badge").cloneNode(true));
    return line;
  }));
  byId("text").textContent = text;
  byId("read").hidden = !text;
}

// The step that the address names. Or else the first error, passing over tie-breaks if it can.
function stepIn(place) {
  const firstWith = (test) => steps.findIndex((step) => step.findings.some(test));
  if (place.has("step")) return Number(place.get("step"));
  if (place.has("finding")) return firstWith((finding) => finding === Number(place.get("finding")));
  const isError = (finding) => findingRow(finding).dataset.style === "fail";
  const clearError = firstWith((finding) => isError(finding) && !("tieBreak" in findingRow(finding).dataset));
  return clearError >= 0 ? clearError : firstWith(isError);
}

function show() {
  const place = new URLSearchParams(location.hash.slice(1));
  const number = Number(byId(`steps-${place.get("game")}`) ? place.get("game") : byId("game").value);
  if (number !== game) openGame(number);
  const index = stepIn(place);
  current = steps[index] ? index : 0;
  const step = steps[current];
  document.querySelector(".panels").hidden = !step;
  byId("back").disabled = current === 0;
  byId("forward").disabled = current >= steps.length - 1;
  byId("next-finding").hidden = !steps.some((other) => other.findings.length);
  showFindings(step ?? { findings: [], text: "" });
  if (!step) {
    byId("where").textContent = "Nothing was seen of this game.";
    return;
  }
  const what = step.move ? `Ply ${step.ply}: ${board.sides[step.side].name} plays ${step.move}`
    : step.ply ? `After ply ${step.ply}` : "Before the first move";
  byId("where").textContent = `${what} (${step.score.join("-")})`;
  markCurrent(byId("plies"), current);
  showFrames(step);
  showBoards(step);
  if (place.has("finding")) byId("stepper").scrollIntoView();
}

byId("game").onchange = (event) => { location.hash = `game=${event.target.value}`; };
byId("back").onclick = () => goTo(current - 1);
byId("forward").onclick = () => goTo(current + 1);
byId("play-clip").onclick = () => playClip();
byId("next-finding").onclick = () => {
  const later = steps.findIndex((step, n) => n > current && step.findings.length);
  goTo(later >= 0 ? later : steps.findIndex((step) => step.findings.length));
};
addEventListener("keydown", (event) => {
  const button = { ArrowLeft: "back", ArrowRight: "forward" }[event.key];
  // With a modifier an arrow is the browser's own, and these elements use arrows themselves.
  const isTaken = event.altKey || event.ctrlKey || event.metaKey || event.target.matches?.("select, audio");
  if (button && !isTaken) byId(button).click();
});
addEventListener("hashchange", show);
show();
