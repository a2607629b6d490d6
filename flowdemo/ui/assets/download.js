(text) => {
  document.querySelectorAll(".downloads [aria-busy]").forEach((button) => (button.ariaBusy = null));
  if (!text) return;
  const [download, data] = text.split(":");
  const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes]));
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
