// Stops a held key, a double click or a double tap from acting on a screen that has not been seen.

const DOUBLE_INPUT_MS = 500; // the usual limit of a double click
const DOUBLE_INPUT_PIXELS = 30;

const freshKeys = new Set(); // the keys that were pressed on the current screen
let lastInput = null;
let advancingInput = null; // the input that changed the screen, until another is accepted
let isSuspended = false;
let isPointerBlocked = false;

// Blocks all input until releaseInput(), and then any repetition of the latest input.
export function guardInput() {
  isSuspended = true;
  advancingInput = lastInput;
  freshKeys.clear();
}

export function releaseInput() {
  isSuspended = false;
}

function repeatsAdvancingInput(event) {
  const first = advancingInput;
  if (!first || event.timeStamp - first.timeStamp > DOUBLE_INPUT_MS) return false;
  if (event.type === "keydown") return event.key === first.key;
  return Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) < DOUBLE_INPUT_PIXELS;
}

function acceptInput(event) {
  lastInput = event;
  advancingInput = null;
}

function blockEvent(event) {
  event.preventDefault();
  event.stopPropagation();
}

function filterKeyDown(event) {
  isPointerBlocked = false;
  if (event.altKey || event.ctrlKey || event.metaKey || event.key === "Tab") return;
  if (isSuspended || repeatsAdvancingInput(event) || (event.repeat && !freshKeys.has(event.code))) return blockEvent(event);
  freshKeys.add(event.code);
  acceptInput(event);
}

function filterPointerDown(event) {
  isPointerBlocked = isSuspended || repeatsAdvancingInput(event);
  if (isPointerBlocked) blockEvent(event);
  else acceptInput(event);
}

function filterClick(event) {
  if (isPointerBlocked || isSuspended) blockEvent(event);
  else if (event.detail) lastInput = event;
  isPointerBlocked = false;
}

addEventListener("keydown", filterKeyDown, { capture: true });
addEventListener("pointerdown", filterPointerDown, { capture: true });
addEventListener("mousedown", (event) => isPointerBlocked && blockEvent(event), { capture: true });
addEventListener("click", filterClick, { capture: true });
