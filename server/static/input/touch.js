// Distinguishes a tap or a horizontal drag from a scroll, a touch that stops a scroll, and a long press.

const MAX_TAP_PIXELS = 10;
const MAX_TAP_MS = 500;
const MIN_DRAG_PIXELS = 20;
const MAX_DRIFT_PIXELS = 60;
const MOMENTUM_WINDOW_MS = 250; // a touch this soon after momentum scrolling was meant to stop it
const MAX_CLICK_DELAY_MS = 500; // the maximum delay between pointerup and its click event

class Gesture {
  #startEvent;
  #latestEvent;
  #initialScrollY = scrollY;
  #maxDeltaX = 0;
  #maxDeltaY = 0;
  #isRejected;
  hasEnded = false;

  constructor(event, isRejected) {
    this.#startEvent = this.#latestEvent = event;
    this.#isRejected = isRejected;
    this.pointerId = event.pointerId;
  }

  get isTap() {
    const duration = this.#latestEvent.timeStamp - this.#startEvent.timeStamp;
    return !this.#isRejected && Math.hypot(this.#maxDeltaX, this.#maxDeltaY) <= MAX_TAP_PIXELS && duration <= MAX_TAP_MS;
  }

  get isDrag() {
    return !this.#isRejected && this.#maxDeltaX >= MIN_DRAG_PIXELS && this.#maxDeltaY <= Math.min(this.#maxDeltaX / 2, MAX_DRIFT_PIXELS);
  }

  hasCaused(click) {
    return this.hasEnded && click.timeStamp - this.#latestEvent.timeStamp < MAX_CLICK_DELAY_MS;
  }

  update(event) {
    this.#latestEvent = event;
    this.#maxDeltaX = Math.max(this.#maxDeltaX, Math.abs(event.clientX - this.#startEvent.clientX));
    this.#maxDeltaY = Math.max(this.#maxDeltaY, Math.abs(event.clientY - this.#startEvent.clientY));
    this.hasEnded = event.type !== "pointermove";
    if (event.type === "pointercancel" || Math.abs(scrollY - this.#initialScrollY) > MAX_TAP_PIXELS) this.reject();
  }

  reject() {
    this.#isRejected = true;
  }
}

let gesture = null; // the latest touch or pen gesture
let isTouchScrolling = false;
let lastTouchScrollAt = -Infinity;

// The gesture that a pointer event belongs to, or null if it has none.
export function getGesture(event) {
  return gesture?.pointerId === event.pointerId ? gesture : null;
}

function startGesture(event) {
  if (event.pointerType === "mouse") {
    gesture = null;
  } else if (event.isPrimary || !gesture) {
    gesture = new Gesture(event, event.timeStamp - lastTouchScrollAt < MOMENTUM_WINDOW_MS);
  } else {
    gesture.reject(); // multi-touch
  }
}

function updateGesture(event) {
  const current = getGesture(event);
  if (!current || current.hasEnded) return; // a pen also moves while it hovers
  current.update(event);
  // The browser cancels the pointer when it takes the gesture over for scrolling.
  if (current.hasEnded) isTouchScrolling = event.type === "pointercancel";
}

// Radio buttons and checkboxes change on click, which browsers also fire for some gestures that are not taps.
function filterClick(event) {
  if (gesture?.hasCaused(event) && !gesture.isTap && event.target.closest(".row")) event.preventDefault();
}

// In the capture phase, so that a control's own listeners run after the gesture is updated.
const addCaptureListener = (type, handler) => addEventListener(type, handler, { capture: true });
addCaptureListener("pointerdown", startGesture);
for (const type of ["pointermove", "pointerup", "pointercancel"]) addCaptureListener(type, updateGesture);
addCaptureListener("click", filterClick);
addCaptureListener("keydown", () => (gesture = null));
addCaptureListener("scroll", (event) => isTouchScrolling && (lastTouchScrollAt = event.timeStamp));
addCaptureListener("scrollend", () => (isTouchScrolling = false));
