// Polls the server and replaces the page's [data-live] elements, whose value is the interval in seconds.
// Other elements, and so forms and the scroll position, are kept.

const getLiveElements = (root) => [...root.querySelectorAll("[data-live]")];

function scheduleRefresh() {
  const intervals = getLiveElements(document).map((element) => Number(element.dataset.live) || 5);
  if (intervals.length) setTimeout(refreshPage, 1000 * Math.min(...intervals));
}

async function refreshPage() {
  if (!document.hidden) {
    let errorMessage = "";
    try {
      const response = await fetch(location.href, { headers: { "X-Requested-With": "fetch" } });
      if (!response.ok) throw new Error(response.statusText);
      const updated = new DOMParser().parseFromString(await response.text(), "text/html");
      for (const element of getLiveElements(document)) {
        const replacement = updated.getElementById(element.id);
        if (replacement && !element.isEqualNode(replacement)) element.replaceWith(replacement);
      }
    } catch {
      errorMessage = "This page cannot be refreshed, so it may be out of date. Reload it.";
    }
    document.getElementById("stale").textContent = errorMessage;
  }
  scheduleRefresh();
}

scheduleRefresh();
