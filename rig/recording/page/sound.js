// Plays the Spectrum's sound as it arrives.

import { byId } from "./dom.js";
import { on } from "./link.js";

const SAMPLE_HZ = 48000;
// Sound is queued this far ahead, so that a piece that comes late leaves no gap.
const AHEAD_S = 0.06;
const MOST_AHEAD_S = 0.3;

let context = null;
let nextS = 0;

// A browser lets a page make sound only once it has been touched.
for (const touch of ["keydown", "pointerdown"]) {
  addEventListener(touch, wake, true);
}

function wake() {
  if (navigator.userActivation.hasBeenActive) (context ??= new AudioContext({ sampleRate: SAMPLE_HZ })).resume();
}

on("sound", ({ data }) => {
  if (context?.state !== "running" || !byId("sound").checked) return;
  if (nextS < context.currentTime) nextS = context.currentTime + AHEAD_S;
  if (nextS > context.currentTime + MOST_AHEAD_S) return;
  const samples = samplesOf(data);
  play(samples, nextS);
  nextS += samples.length / SAMPLE_HZ;
});

export const samplesOf = (data) => Float32Array.from(new Int16Array(data), (sample) => sample / 32768);
export const secondsOf = (samples) => samples.length / SAMPLE_HZ;

export function playStretch(samples, fromS, toS) {
  play(samples.subarray(fromS * SAMPLE_HZ, toS * SAMPLE_HZ), 0);
}

function play(samples, atS) {
  if (!context || !samples.length) return;
  const buffer = new AudioBuffer({ length: samples.length, sampleRate: SAMPLE_HZ });
  buffer.copyToChannel(samples, 0);
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(context.destination);
  source.start(atS);
}
