// Builds elements and formats numbers. Strings become text nodes, so item text stays text.

const MISSING = "–";

export function createElement(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function createFormatter(options) {
  const { format } = new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
  return (value) => (Number.isNaN(value) ? MISSING : format(value));
}

export const formatDecimal = createFormatter({ minimumFractionDigits: 2 });
export const formatNumber = createFormatter({});
export const formatPercent = createFormatter({ style: "percent" });

export function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatPair({ category, feature }) {
  return `${category}/${feature}`;
}
