// Submits forms in the background, so that an error appears in the form and nothing typed is lost.

const CONNECTION_ERROR = "The server did not answer. Check your connection, and try again.";

/** Post `body` to `url`, and return the JSON reply, which has `error` after any failure. */
export async function postForm(url, body) {
  try {
    const response = await fetch(url, { method: "POST", body, headers: { "X-Requested-With": "fetch" } });
    return await response.json();
  } catch {
    return { error: CONNECTION_ERROR };
  }
}

/** Load `url`, even if only its fragment differs from the current page's. */
export function navigateTo(url) {
  const isSamePage = new URL(url, location).href.split("#")[0] === location.href.split("#")[0];
  if (!isSamePage) return location.assign(url);
  history.replaceState(null, "", url);
  location.reload();
}

async function submitForm(form, submitter) {
  if (form.ariaBusy) return;
  const question = submitter?.dataset.confirm;
  if (question && !confirm(question)) return;
  form.querySelector(":scope > .error")?.remove();
  form.ariaBusy = "true";
  const url = submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;
  const reply = await postForm(url, new FormData(form, submitter));
  if (reply.location) return navigateTo(reply.location);
  form.ariaBusy = null;
  const message = Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent: reply.error });
  form.append(message);
  message.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.getAttribute("method") !== "post") return;
  event.preventDefault();
  submitForm(event.target, event.submitter);
});

document.addEventListener("click", async ({ target }) => {
  const field = target.dataset?.copy && document.getElementById(target.dataset.copy);
  if (!field) return;
  field.select();
  await navigator.clipboard?.writeText(field.value);
  if (navigator.clipboard) target.textContent = "Copied";
});
