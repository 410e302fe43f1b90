// The editor: checks the form as it is typed, rebuilds it when its structure changes, and saves it.

import { postForm } from "../forms.js";
import { focusNotes, revealElement, showNotes } from "./notes.js";

const CHECK_DELAY_MS = 400;
const MAX_CHECK_DELAY_MS = 5000;
const CHECK_DUTY_FACTOR = 3; // a slow check waits this many times its duration, to spare the server

const getElement = (id) => document.getElementById(id);
const form = getElement("editor");
let initialTexts;
let revision = 0; // of the form; a check of an earlier one is discarded
let checkTimer;
let nextCheckAt = 0;
let isLeaving = false;

function readText(input) {
  if (input.type === "checkbox") return String(input.checked);
  if (input.type !== "fieldset") return input.value;
  return [...input.querySelectorAll(":checked")].map((box) => box.value).join("\n");
}

const readTexts = (root) => new Map([...root.querySelectorAll("[data-input]")].map((input) => [input.dataset.input, readText(input)]));
const listChanges = () => [...readTexts(form)].filter(([key, text]) => text !== initialTexts.get(key));

/** Return the texts that the server sent. The inputs can differ, since they accept typing before this script runs. */
function readInitialTexts() {
  const copy = form.cloneNode(true);
  copy.reset();
  return readTexts(copy);
}

function buildBody(fields = {}) {
  const body = new FormData();
  for (const { name, value } of form.querySelectorAll("[type=hidden]")) body.set(name, value);
  body.set("changes", JSON.stringify(Object.fromEntries(listChanges())));
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  return body;
}

function showProblem(text) {
  Object.assign(getElement("problem"), { textContent: text ?? "", hidden: !text });
}

function showCheck({ errors, warnings, summaries, estimate }) {
  showNotes("error", errors);
  showNotes("warning", warnings);
  showNotes("summary", summaries);
  getElement("estimate").innerHTML = estimate ?? ""; // escaped by the server's template
  if (estimate) return;
  const textContent = errors.length === 1 ? "Show the field to fix" : `Show the ${errors.length} fields to fix`;
  const button = Object.assign(document.createElement("button"), { type: "button", textContent });
  button.addEventListener("click", () => focusNotes("error"));
  getElement("estimate").replaceChildren(button);
}

async function checkDraft() {
  const [checkedRevision, start] = [revision, Date.now()];
  nextCheckAt = Infinity;
  const reply = await postForm(form.dataset.checkUrl, buildBody());
  nextCheckAt = Date.now() + Math.min(CHECK_DUTY_FACTOR * (Date.now() - start), MAX_CHECK_DELAY_MS);
  if (checkedRevision !== revision) return scheduleCheck();
  if (reply.error) getElement("estimate").textContent = reply.error;
  else showCheck(reply);
}

function scheduleCheck(delayMs = CHECK_DELAY_MS) {
  revision += 1;
  clearTimeout(checkTimer);
  if (nextCheckAt === Infinity || form.ariaBusy) return; // the pending request schedules the next
  checkTimer = setTimeout(checkDraft, Math.max(delayMs, nextCheckAt - Date.now()));
}

async function loadDraft(url) {
  const response = await fetch(url, { headers: { "X-Requested-With": "fetch" } });
  const draft = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("draft");
  if (!draft) throw new Error(`No form in the response, whose status is ${response.status}.`);
  for (const details of draft.querySelectorAll("details")) details.open = getElement(details.id)?.open ?? details.open;
  getElement("draft").replaceWith(draft);
  history.replaceState(null, "", url); // so that a reload keeps the edit
  initialTexts = readInitialTexts();
}

/** Post the form, which is disabled meanwhile, since the reply can replace it. */
async function submitDraft(url, body) {
  if (form.ariaBusy) return;
  const focusedId = document.activeElement.id;
  form.ariaBusy = getElement("draft").disabled = true;
  scheduleCheck();
  showProblem();
  getElement("estimate").textContent = "Working…";
  const reply = await postForm(url, body);
  if (reply.location && url === form.action && !reply.clashes) {
    isLeaving = true;
    return location.assign(reply.location);
  }
  if (reply.location) await loadDraft(reply.location).catch(() => (reply.error = "The form could not be updated. Try again."));
  form.ariaBusy = null;
  getElement("draft").disabled = false;
  const added = reply.focus && form.querySelector(`[data-input="${CSS.escape(reply.focus)}"]`);
  if (added) revealElement(added);
  (added || getElement(focusedId))?.focus({ preventScroll: !added });
  if (added) added.select();
  showProblem(reply.error);
  if (reply.errors) {
    showCheck(reply);
    return focusNotes("error");
  }
  if (reply.confirmation) {
    getElement("confirmation").firstElementChild.innerHTML = reply.confirmation; // escaped as well
    getElement("confirmation").showModal();
  }
  if (reply.clashes) {
    showProblem("Not saved yet: someone else saved while you were editing. The form now has their changes and yours. Check the marked fields, then save again.");
    showNotes("clash", reply.clashes);
    focusNotes("clash");
  }
  scheduleCheck(0);
}

function confirmAmendment({ target, submitter }) {
  if (submitter.value !== "confirm") return;
  const fields = Object.fromEntries(new FormData(target));
  const replies = [...target.querySelectorAll("select")].map((select) => [select.dataset.item, JSON.parse(select.value)]);
  const corrections = JSON.stringify({ ...JSON.parse(fields.corrections), ...Object.fromEntries(replies) });
  submitDraft(form.action, buildBody({ ...fields, corrections }));
}

function updateDraft(fields, files = []) {
  const body = buildBody(fields);
  for (const file of files) body.append("files", file);
  return submitDraft(form.dataset.updateUrl, body);
}

function handleClick({ target }) {
  const { action, target: key, view } = target.dataset;
  if (view) return updateDraft({ view });
  if (action === "add" || (action === "remove" && confirm("Remove it, with all its settings?"))) updateDraft({ action, target: key });
}

async function handleChange({ target }) {
  if ("switch" in target.dataset) updateDraft({});
  if (target.type !== "file" || target.files.length === 0) return;
  await updateDraft({ action: "upload", target: target.dataset.target }, target.files);
  target.value = "";
}

function handleInput({ target }) {
  const selector = `[data-name-of="${CSS.escape(target.dataset.input)}"]`;
  form.querySelectorAll(selector).forEach((label) => (label.textContent = target.value || "(no name)"));
  scheduleCheck();
}

if (form) {
  initialTexts = readInitialTexts();
  form.addEventListener("click", handleClick);
  form.addEventListener("change", handleChange);
  form.addEventListener("input", handleInput);
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input:not([type=file])")) event.preventDefault(); // it would save and leave
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submitDraft(form.action, buildBody());
  });
  getElement("confirmation").addEventListener("submit", confirmAmendment);
  addEventListener("beforeunload", (event) => {
    if (!isLeaving && ("unsaved" in getElement("draft").dataset || listChanges().length > 0)) event.preventDefault();
  });
  checkDraft();
}
