// Gradio's dropdown takes Tab for typing, and opens its list again after the focus has left.
document.addEventListener(
  "keydown",
  (event) => event.target.role === "combobox" && ["Tab", "Shift"].includes(event.key) && event.stopPropagation(),
  { capture: true },
);
