// Shows the server's messages beside the inputs of their keys.

const ENTRY_SUFFIX = / \(entry (\d+)\)/;

/** Return the element for `key`, or else for the nearest section around it. */
function findElement(key) {
  for (let parts = key.split("."); ; parts.pop()) {
    const element = document.querySelector(`[data-key="${CSS.escape(parts.join("."))}"]`);
    if (element || parts.length === 0) return element;
  }
}

const getControl = (element) => element.querySelector(":scope > [data-input], :scope > label > [data-input]");

/** Replace the notes of `kind` with `notes`, each of which has a key and a message. */
export function showNotes(kind, notes = []) {
  document.querySelectorAll(`.note[data-kind="${kind}"]`).forEach((note) => note.remove());
  if (kind === "error") document.querySelectorAll("[aria-invalid]").forEach((input) => (input.ariaInvalid = null));
  for (const { key, message } of notes) {
    const element = findElement(key.replace(ENTRY_SUFFIX, ""));
    if (!element) continue;
    const rest = key.slice(element.dataset.key.length).replace(/^[. ]+|[()]/g, "");
    const text = rest ? `${rest}: ${message}` : message;
    const className = `note ${{ error: "error", summary: "hint" }[kind] ?? "notice"}`;
    const textContent = element.dataset.key === "" ? text : text[0].toUpperCase() + text.slice(1);
    const note = Object.assign(document.createElement("p"), { className, textContent });
    note.dataset.kind = kind;
    const container = element.querySelector(":scope > .notes") ?? element;
    container.insertBefore(note, container.querySelector(":scope > :not(.note, summary)"));
    if (kind === "error") getControl(element)?.setAttribute("aria-invalid", "true");
  }
}

/** Open every section that hides `element`. */
export function revealElement(element) {
  for (let details = element.closest("details"); details; details = details.parentElement.closest("details")) {
    details.open = true;
  }
}

/** Reveal the notes of `kind`, and move to the first. */
export function focusNotes(kind) {
  const notes = document.querySelectorAll(`.note[data-kind="${kind}"]`);
  for (const note of notes) {
    // The cause of a whole section's error can be among its advanced inputs.
    const key = CSS.escape(note.closest("[data-key]").dataset.key);
    revealElement(document.querySelector(`[data-key="${key}"] > details`) ?? note);
  }
  if (notes.length === 0) return;
  getControl(notes[0].closest("[data-key]"))?.focus({ preventScroll: true });
  notes[0].scrollIntoView({ block: "center" });
}
