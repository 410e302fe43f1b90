// The rating page: connects the controls to the outbox, shows progress, and finishes the task.
// Element ids and JSON keys are stable: in a rolling upgrade, the page can come from another release.

import "./input/touch.js";
import { pauseClips } from "./rating/media.js";
import { Navigation } from "./rating/navigation.js";
import { fillPlaceholders } from "./rating/text.js";
import { isAnswered, Trial } from "./rating/trial.js";
import { DRAFT_KEY, Outbox, postWithRetries } from "./saving/outbox.js";
import { SignalRecorder } from "./saving/signals.js";
import { TaskStorage } from "./saving/storage.js";

const MAX_RESPONSE_TIME_MS = 2 ** 31 - 1;

const getElement = (id) => document.getElementById(id);
const readJson = (id) => JSON.parse(getElement(id)?.textContent ?? "null");
const { total, words: wording, preview: isPreview, layout } = readJson("task");
const prompts = readJson("rows");
const storage = new TaskStorage(location.pathname);
const signals = new SignalRecorder(storage, readJson("signals"));
const outbox = new Outbox(storage, signals, showSaveStatus);
const tabChannel = new BroadcastChannel(location.pathname);
const saveIndicator = getElement("saved");
const alertBanner = getElement("trouble");
const finishButton = getElement("finish");
const replyForm = getElement("replies");
let saveErrorMessage = "";
let draftRevision = -1;

function showSaveStatus(status) {
  saveIndicator.textContent = status === "saving" || status === "saved" ? wording[status] : "";
  saveIndicator.className = status;
  if (status !== "saving") saveErrorMessage = status === "saved" ? "" : wording[status];
  updateAlert();
}

function updateAlert() {
  const missing = document.querySelectorAll(".missing").length;
  const text = saveErrorMessage || (missing ? fillPlaceholders(wording.unanswered, { missing }) : "");
  if (alertBanner.textContent !== text) alertBanner.textContent = text;
}

function renderStatus() {
  const answered = total - prompts.filter((prompt) => !isAnswered(prompt)).length;
  getElement("progress").value = answered;
  getElement("progress-text").textContent = fillPlaceholders(wording.progress, { answered, total });
  navigation.renderNextButton();
  updateAlert();
}

function applyAnswer(prompt, answer) {
  if (!isPreview) outbox.enqueue(prompt.item, answer);
  prompt.rating = answer.retracted ? undefined : answer.rating;
  prompt.revision = answer.revision;
  prompt.milliseconds = answer.milliseconds;
  prompt.container.classList.remove("missing");
}

// Applies an answer from another tab, or from an earlier page load.
function restoreAnswer(prompt, answer) {
  if (answer.revision < prompt.revision) return;
  applyAnswer(prompt, answer);
  prompt.control.setValue(prompt.rating ?? null);
  prompt.trial.render();
}

// `ratings` maps prompts of `trial` to their ratings. A rating of undefined retracts the answer.
function recordRatings(trial, ratings) {
  const elapsedMs = Math.min(Math.round(navigation.measureResponseTime(trial)), MAX_RESPONSE_TIME_MS);
  for (const [prompt, rating] of ratings) {
    const answer = {
      item: prompt.item,
      rating: rating ?? null,
      ...(rating === undefined && { retracted: true }),
      revision: Math.max(Date.now(), (prompt.revision ?? 0) + 1),
      milliseconds: prompt.milliseconds ?? elapsedMs, // of the first answer, as on the server
    };
    applyAnswer(prompt, answer);
    tabChannel.postMessage(answer);
  }
  trial.render();
  renderStatus();
}

const readReplies = () => Object.fromEntries(new FormData(replyForm));

function applyDraft(draft) {
  if (draft.revision < draftRevision) return;
  draftRevision = draft.revision;
  for (const field of replyForm.querySelectorAll("[name]")) {
    if (Object.hasOwn(draft.replies, field.name)) field.value = draft.replies[field.name];
  }
}

function saveDraft() {
  if (isPreview) return;
  draftRevision = Math.max(Date.now(), draftRevision + 1);
  const draft = { replies: readReplies(), revision: draftRevision };
  outbox.enqueue(DRAFT_KEY, draft);
  tabChannel.postMessage(draft);
}

function handleTabMessage({ data }) {
  if (data.withdrawn) {
    stopRecording();
    location.reload();
  } else if (data.replies) {
    applyDraft(data);
  } else {
    const prompt = prompts.find((candidate) => candidate.item === data.item);
    if (prompt) restoreAnswer(prompt, data);
    renderStatus();
  }
}

function stopRecording() {
  tabChannel.close();
  signals.stop();
  outbox.discardAll();
}

async function finishTask() {
  if (!navigation.requireAnswers(trials)) return;
  if (isPreview) return location.assign(`${location.pathname}/page/done`);
  finishButton.disabled = true;
  // Input after this point would not be stored.
  document.querySelectorAll(".row, #replies [name], [data-action]").forEach((element) => (element.inert = true));
  try {
    await outbox.flush();
    const buildRequest = () => ({ headers: signals.getHeaders({ always: true }), body: readReplies() });
    showFinalPage(await postWithRetries("finish", buildRequest, () => showSaveStatus("offline")));
  } catch {
    // The server rejected a request, so this page's state is stale.
    location.reload();
  }
}

function showFinalPage(html) {
  stopRecording();
  pauseClips();
  const main = new DOMParser().parseFromString(html, "text/html").querySelector("main");
  document.querySelector("main").replaceWith(main);
  main.querySelector("h1").focus();
  scrollTo(0, 0);
}

const trialListener = {
  recordRatings,
  handleFinalChoice: (prompt) => navigation.handleFinalChoice(prompt),
  handleMediaChange: (trial, change) => navigation.handleMediaChange(trial, change),
};
const promptIterator = prompts.values();
const trials = [...document.querySelectorAll(".row")].map((element) => new Trial(element, promptIterator, trialListener));
const navigation = new Navigation(trials, layout === "single", updateAlert);
for (const prompt of prompts) {
  const unsentAnswer = outbox.popUnsentEntry(prompt.item, prompt.revision);
  if (unsentAnswer) restoreAnswer(prompt, unsentAnswer);
}
const storedDraft = readJson("draft");
const unsentDraft = outbox.popUnsentEntry(DRAFT_KEY, storedDraft?.revision);
if (unsentDraft ?? storedDraft) applyDraft(unsentDraft ?? storedDraft);
if (unsentDraft) outbox.enqueue(DRAFT_KEY, unsentDraft);
navigation.resume();
renderStatus();
replyForm.addEventListener("submit", (event) => event.preventDefault());
replyForm.addEventListener("input", saveDraft);
finishButton.addEventListener("click", finishTask);
tabChannel.onmessage = handleTabMessage;
addEventListener("beforeunload", (event) => {
  if (!outbox.isEmpty && saveIndicator.className !== "save_refused") event.preventDefault();
});
