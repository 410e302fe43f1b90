// Keeps the media of the trials around the visible ones in memory, within a limit.

const MAX_BYTES = 64e6; // the visible trials and the next one are loaded even beyond it
const MAX_TRIALS_AHEAD = 30;
const MAX_TRIALS_BEHIND = 5;
const MAX_CONCURRENT_LOADS = 2;

export class Preloader {
  #trials;
  #requiredMedia = [];
  #optionalMedia = []; // in order of priority
  #retainedMedia = new Set();

  constructor(trials) {
    this.#trials = trials;
    addEventListener("online", () => this.#retryFailures(this.#retainedMedia));
  }

  // `first` and `last` are the indices of the visible trials.
  setRange(first, last) {
    const getMedia = (start, end) => this.#trials.slice(Math.max(0, start), end).flatMap((trial) => trial.media);
    const previousMedia = this.#requiredMedia;
    this.#requiredMedia = getMedia(first, last + 2);
    this.#optionalMedia = [...getMedia(last + 2, last + 1 + MAX_TRIALS_AHEAD), ...getMedia(first - MAX_TRIALS_BEHIND, first).reverse()];
    this.#retryFailures(this.#requiredMedia.filter((medium) => !previousMedia.includes(medium)));
    this.update();
  }

  // Call when a medium has loaded or failed.
  update() {
    const retained = new Set(this.#requiredMedia);
    let byteCount = this.#requiredMedia.reduce((sum, medium) => sum + medium.byteCount, 0);
    for (const medium of this.#optionalMedia) {
      if ((byteCount += medium.byteCount) > MAX_BYTES) break;
      retained.add(medium);
    }
    for (const medium of this.#retainedMedia) if (!retained.has(medium)) medium.release();
    this.#retainedMedia = retained;
    let loadCount = [...retained].filter((medium) => medium.state === "loading").length;
    for (const medium of retained) {
      const isRequired = this.#requiredMedia.includes(medium);
      if (isRequired) medium.prepare();
      if (medium.state === "idle" && (loadCount++ < MAX_CONCURRENT_LOADS || isRequired)) medium.load();
    }
  }

  #retryFailures(media) {
    for (const medium of media) if (medium.state === "failed") medium.load();
  }
}
