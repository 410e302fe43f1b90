// Keeps the question, the anchors and the item in view whenever a key can change an answer.

const CONTROL_SELECTOR = ".row :is(input, [tabindex]), #replies select";
const LINE_HEIGHT_PIXELS = 40;
const MAX_HEADER_PROPORTION = 0.4;
const HEADER_SCALES = [1, 0.9, 0.8, 0.72];

const header = document.querySelector(".sticky");
let isUsingPointer = false;
let pointerFocusedControl = null; // the control that was focused by a click or a tap

// The stimulus of a trial with several features can stick below the header.
function getHeaderBottom(control) {
  const stimulus = control.closest(".has-features")?.querySelector(":scope > :is(.item, .stimulus)");
  return Math.max(0, header.getBoundingClientRect().bottom, stimulus?.getBoundingClientRect().bottom ?? 0);
}

export const isTextField = (element) => element.matches('input[type="text"]');

export function isInView(control) {
  const { top, bottom } = control.getBoundingClientRect();
  // At least half of the control, or of the free height if the control is taller.
  const headerBottom = getHeaderBottom(control);
  return 2 * (Math.min(bottom, innerHeight) - Math.max(top, headerBottom)) >= Math.min(bottom - top, innerHeight - headerBottom);
}

// Returns the pixels that `key` would scroll if no control had the focus, or undefined if it does not scroll.
function getScrollDistance({ key, shiftKey }) {
  const pageHeight = 0.875 * (innerHeight - header.offsetHeight);
  const documentHeight = document.documentElement.scrollHeight;
  const distances = { ArrowDown: LINE_HEIGHT_PIXELS, ArrowUp: -LINE_HEIGHT_PIXELS, PageDown: pageHeight, PageUp: -pageHeight, End: documentHeight, Home: -documentHeight };
  return key === " " ? (shiftKey ? -pageHeight : pageHeight) : distances[key];
}

function filterKey(event) {
  isUsingPointer = false;
  const control = event.target;
  if (!control.matches?.(CONTROL_SELECTOR) || event.altKey || event.ctrlKey || event.metaKey) return;
  // Dropping a character would change the number, so a text field is brought into view instead.
  if (isTextField(control)) return event.key === "Tab" || isInView(control) || revealControl(control);
  const distance = getScrollDistance(event);
  const canAnswer = distance !== undefined || event.key.startsWith("Arrow") || event.key.length === 1;
  const isBlocked = isInView(control) ? control === pointerFocusedControl && distance !== undefined : canAnswer;
  if (!isBlocked) return;
  event.preventDefault();
  event.stopPropagation();
  if (distance) scrollBy(0, distance);
  else if (control.closest(".single")) revealControl(control);
  // Firefox activates a checkbox when Space is released, even if the press was cancelled.
  if (event.key === " ") control.addEventListener("keyup", (keyUpEvent) => keyUpEvent.preventDefault(), { once: true });
}

function trackFocus({ target }) {
  if (isUsingPointer) {
    pointerFocusedControl = target;
  } else if (target !== pointerFocusedControl) {
    pointerFocusedControl = null;
    if (target.closest?.(".row, #next-trial, #replies")) revealControl(target);
  }
}

function revealControl(control) {
  // Each element can be too tall to fit with the next.
  for (const element of [control.closest(".row:not(.has-features)"), control.closest(".prompt"), control]) {
    element?.scrollIntoView({ block: "nearest" });
  }
}

export function fitHeader() {
  for (const scale of HEADER_SCALES) {
    header.style.setProperty("--header-scale", scale);
    if (header.scrollHeight <= MAX_HEADER_PROPORTION * innerHeight) break;
  }
}

addEventListener("keydown", filterKey, { capture: true });
addEventListener("pointerdown", (event) => {
  isUsingPointer = true;
  pointerFocusedControl = event.target; // it may have the focus already
}, { capture: true });
addEventListener("focusin", trackFocus);
addEventListener("resize", fitHeader);
fitHeader();
new ResizeObserver(() => {
  document.documentElement.style.setProperty("--header-height", `${header.offsetHeight}px`);
}).observe(header);
