// Positions the labels of points. The Content-Security-Policy forbids style attributes in the markup.

for (const label of document.querySelectorAll(".point-labels > *")) {
  label.style.setProperty("--start", label.dataset.start);
  label.style.setProperty("--width", label.dataset.width);
}
