// The queue of unsent answers and reply drafts. Each entry stays in localStorage until the server acknowledges it.

const ANSWER_BATCH_DELAY_MS = 200;
const DRAFT_BATCH_DELAY_MS = 800;
const TIMEOUT_MS = 20000;
const INITIAL_BACKOFF_MS = 300;
const MAX_BACKOFF_MS = 5000;

// The key of the reply draft. The other keys are item ids, which never start with a space.
export const DRAFT_KEY = " replies";

export class RequestRejectedError extends Error {}

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Retries with exponential backoff and jitter. Returns the response body, or throws RequestRejectedError on a permanent 4xx.
export async function postWithRetries(path, buildRequest, onRetry) {
  for (let backoffMs = INITIAL_BACKOFF_MS; ; backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS)) {
    try {
      const { headers, body } = buildRequest();
      const response = await fetch(`${location.pathname}/${path}`, {
        method: "POST",
        headers: { "Content-Type": "application/json", ...headers },
        body: JSON.stringify(body),
        redirect: "error",
        signal: AbortSignal.timeout?.(TIMEOUT_MS),
      });
      if (response.ok) return await response.text();
      if (response.status < 500 && ![408, 429].includes(response.status)) throw new RequestRejectedError();
    } catch (error) {
      if (error instanceof RequestRejectedError) throw error;
    }
    onRetry();
    await sleep(backoffMs * (0.5 + Math.random()));
  }
}

export class Outbox {
  #pendingEntries = new Map();
  #flushPromise = null;
  #storage;
  #signals;

  constructor(storage, signals, onStatusChange) {
    this.#storage = storage;
    this.#signals = signals;
    this.onStatusChange = onStatusChange;
  }

  get isEmpty() {
    return this.#pendingEntries.size === 0;
  }

  // Removes the entry that an earlier page load left in storage, and returns it if it is newer than `revision`.
  popUnsentEntry(key, revision = -1) {
    const entry = this.#storage.get(key);
    this.#storage.remove(key);
    return entry?.revision > revision ? entry : null;
  }

  enqueue(key, entry) {
    this.#pendingEntries.set(key, entry);
    this.#storage.set(key, entry);
    this.flush().catch(() => this.onStatusChange("save_refused"));
  }

  discardAll() {
    this.#pendingEntries.clear();
    this.#storage.clear();
  }

  // Resolves once the server has acknowledged every entry.
  flush() {
    this.#flushPromise ??= this.#drainQueue().finally(() => (this.#flushPromise = null));
    return this.#flushPromise;
  }

  async #drainQueue() {
    while (!this.isEmpty) {
      this.onStatusChange("saving");
      await sleep(this.#getAnswers().length ? ANSWER_BATCH_DELAY_MS : DRAFT_BATCH_DELAY_MS);
      if (this.#getAnswers().length) await this.#sendAnswers();
      if (this.#pendingEntries.has(DRAFT_KEY)) await this.#sendDraft();
    }
    this.onStatusChange("saved");
  }

  #getAnswers() {
    return [...this.#pendingEntries].filter(([key]) => key !== DRAFT_KEY).map(([, answer]) => answer);
  }

  async #sendAnswers() {
    const { headers, body } = await this.#sendRequest("answers", () => ({ headers: this.#signals.getHeaders(), body: this.#getAnswers() }));
    this.#signals.acknowledgeHeaders(headers);
    for (const answer of body) this.#acknowledgeEntry(answer.item, answer);
  }

  async #sendDraft() {
    const { body } = await this.#sendRequest("replies", () => ({ body: this.#pendingEntries.get(DRAFT_KEY) }));
    this.#acknowledgeEntry(DRAFT_KEY, body);
  }

  // Rebuilds the request for each attempt. Returns the request that succeeded.
  async #sendRequest(path, buildRequest) {
    let request;
    await postWithRetries(path, () => (request = buildRequest()), () => this.onStatusChange("offline"));
    return request;
  }

  #acknowledgeEntry(key, entry) {
    if (this.#pendingEntries.get(key) === entry) this.#pendingEntries.delete(key);
    if (this.#storage.get(key)?.revision <= entry.revision) this.#storage.remove(key);
  }
}
