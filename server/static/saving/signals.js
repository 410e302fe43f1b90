// Counts signals of automation or inattention. The totals are shared by the task's tabs.

const HEADER_NAME = "Normstudy-Signals";
const STORAGE_KEY = " signals"; // item ids, the other keys, never start with a space
const MAX_COUNT = 2 ** 31 - 1;
const INPUT_EVENTS = ["pointerdown", "keydown", "click", "change"];

export class SignalRecorder {
  #listenerController = new AbortController();
  #storage;
  #serverTotals;

  // `serverTotals` is the totals stored on the server, or null if the participant's consent does not cover them.
  constructor(storage, serverTotals) {
    this.#storage = storage;
    this.#serverTotals = serverTotals;
    if (!serverTotals) return;
    this.#updateTotals((totals) => {
      if (navigator.webdriver) totals.webdriver = 1;
      totals.awaySince = null; // time with the page closed is not counted
    });
    const addListener = (type, handler) => addEventListener(type, handler, { capture: true, signal: this.#listenerController.signal });
    for (const type of INPUT_EVENTS) addListener(type, (event) => this.#recordInput(event));
    addListener("copy", () => this.#updateTotals((totals) => totals.copy_events++));
    addListener("blur", (event) => event.target === window && this.#setAway(true));
    addListener("focus", (event) => event.target === window && this.#setAway(false));
    addListener("visibilitychange", () => this.#setAway(document.hidden));
  }

  // Headers for the next request: empty if the server has these totals, unless `always` is set.
  getHeaders({ always = false } = {}) {
    if (!this.#serverTotals) return {};
    const totals = this.#readTotals();
    const names = Object.keys(this.#serverTotals);
    const rounded = Object.fromEntries(names.map((name) => [name, Math.min(Math.round(totals[name]), MAX_COUNT)]));
    const hasChanged = names.some((name) => rounded[name] > this.#serverTotals[name]);
    return always || hasChanged ? { [HEADER_NAME]: JSON.stringify(rounded) } : {};
  }

  // Call with the headers of a request that succeeded.
  acknowledgeHeaders(headers) {
    if (HEADER_NAME in headers) this.#serverTotals = JSON.parse(headers[HEADER_NAME]);
  }

  stop() {
    this.#listenerController.abort();
  }

  #recordInput(event) {
    if (event.isTrusted) return this.#setAway(false);
    // Only rating rows count, since autofill extensions dispatch untrusted events on form fields.
    if (event.target.closest?.(".row")) this.#updateTotals((totals) => totals.untrusted_events++);
  }

  #setAway(isAway) {
    if (isAway === Boolean(this.#readTotals().awaySince)) return;
    this.#updateTotals((totals) => {
      if (!isAway) totals.away_seconds += Math.max(0, Date.now() - totals.awaySince) / 1000;
      totals.awaySince = isAway ? Date.now() : null;
    });
  }

  #readTotals() {
    const totals = { ...this.#storage.get(STORAGE_KEY) };
    for (const [name, value] of Object.entries(this.#serverTotals)) totals[name] = Math.max(totals[name] ?? 0, value);
    return totals;
  }

  #updateTotals(mutate) {
    const totals = this.#readTotals();
    mutate(totals);
    this.#storage.set(STORAGE_KEY, totals);
  }
}
