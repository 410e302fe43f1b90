// The preview: keeps its options and the framed page in step.

const form = document.getElementById("preview-options");
const frame = document.getElementById("frame");
const pageList = document.getElementById("page");

form.addEventListener("change", ({ target }) => {
  if (target === pageList) frame.src = pageList.selectedOptions[0].dataset.url;
  else if (target.name !== "phone") form.requestSubmit(); // the style sheet sets the frame's size
});

frame.addEventListener("load", () => {
  const isFramed = (option) => option.dataset.url.split("?")[0] === frame.contentDocument?.location.pathname;
  pageList.value = [...pageList.options].find(isFramed)?.value ?? pageList.value;
});
