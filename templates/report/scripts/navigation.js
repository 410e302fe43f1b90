// Links within the page, the panels that show one pair or category at a time, and the contents bar.

function showPanel(switcher, index) {
  switcher.querySelectorAll(".panel").forEach((panel, panelIndex) => {
    panel.classList.toggle("inactive", panelIndex !== index);
  });
  const select = switcher.querySelector("select");
  if (select) select.selectedIndex = index;
}

/** Scrolls to the element that `hash` names, and shows it first if it is a panel. */
function revealTarget(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.matches(".panel")) {
    const switcher = target.parentElement;
    showPanel(switcher, [...switcher.querySelectorAll(".panel")].indexOf(target));
  }
  target?.scrollIntoView();
}

export function openLink(hash) {
  location.hash = hash;
  revealTarget(hash); // there is no event if the hash is unchanged
}

function markCurrentSection() {
  const links = [...document.querySelectorAll("nav a")];
  const isPassed = ({ hash }) =>
    document.querySelector(hash).getBoundingClientRect().top < innerHeight / 3;
  const current = links.findLast(isPassed) ?? links[0];
  if (current.ariaCurrent) return;
  for (const link of links) link.ariaCurrent = link === current ? "location" : null;
  current.parentElement.scrollLeft = current.offsetLeft - (innerWidth - current.offsetWidth) / 2;
}

export function setUpNavigation() {
  for (const select of document.querySelectorAll(".switcher select")) {
    const switcher = select.closest(".switcher");
    select.addEventListener("input", () => showPanel(switcher, select.selectedIndex));
    for (const button of switcher.querySelectorAll("[data-step]")) {
      button.addEventListener("click", () => {
        const index = select.selectedIndex + Number(button.dataset.step);
        showPanel(switcher, (index + select.length) % select.length);
      });
    }
  }
  addEventListener("hashchange", () => revealTarget(location.hash));
  addEventListener("scroll", markCurrentSection, { passive: true });
  revealTarget(location.hash);
  markCurrentSection();
}
