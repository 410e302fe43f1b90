// After a withdrawal: deletes the task's unsent answers from this browser, and notifies its other tabs.

import { TaskStorage } from "./saving/storage.js";

const taskPath = location.pathname.match(/^.*\/task\/[^/]+/)?.[0];
if (taskPath) {
  new TaskStorage(taskPath).clear();
  new BroadcastChannel(taskPath).postMessage({ withdrawn: true });
}
