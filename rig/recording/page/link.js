// The connection to the rig. rig/recording/messages.py says what passes on it.

const MEDIA = ["picture", "sound", "clip"];
const HEADER_BYTES = 4;
const CLOSE_CODES = { 1000: "stopped", 4000: "takenOver" };

const listeners = new Map();
const address = new URL("socket", location.href);
address.protocol = "ws:";
const socket = new WebSocket(address);
socket.binaryType = "arraybuffer";

/** Calls a listener with each message of a kind. */
export function on(kind, listener) {
  listeners.set(kind, [...(listeners.get(kind) ?? []), listener]);
}

export function send(command, values = {}) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ command, ...values }));
}

function tell(kind, message) {
  for (const listener of listeners.get(kind) ?? []) listener(message);
}

socket.onmessage = ({ data }) => {
  if (typeof data === "string") {
    const message = JSON.parse(data);
    tell(message.kind, message);
  } else {
    const header = new DataView(data).getUint32(0);
    tell(MEDIA[header >>> 24], { frame: header & 0xffffff, data: data.slice(HEADER_BYTES) });
  }
};
socket.onclose = ({ code }) => tell("closed", { why: CLOSE_CODES[code] ?? "lost" });
