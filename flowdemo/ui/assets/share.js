// A scene's link, and the code that makes it again. Python writes all three.

async function copy(text, source) {
  await navigator.clipboard.writeText(text);
  const { textContent: label, offsetWidth } = source;
  if (label === "Copied") return;
  Object.assign(source, { textContent: "Copied", style: `min-width: ${offsetWidth}px` });
  setTimeout(() => (source.textContent = label), 1500);
}

// Fills `sheet`, and returns the two buttons for the time bar.
function shareButtons({ link, calls }, sheet) {
  if (!calls) return [];
  const url = link && new URL(link, location.href).href;
  const entry = ([name, text]) => {
    const code = make("code", "", text);
    // Outside https and localhost there is no clipboard, so the text is selected instead.
    const onclick = ({ target }) => copy(text, target).catch(() => getSelection().selectAllChildren(code));
    return make("div", "", make("b", "", name), code, button("Copy", "", onclick));
  };
  const toggle = () => {
    sheet.hidden = !sheet.hidden;
    (sheet.hidden ? opener : sheet.querySelector("button")).focus();
  };
  const opener = button("Code", "", toggle);
  sheet.onkeydown = ({ key }) => key === "Escape" && toggle();
  const entries = Object.entries({ Link: url ?? "This drawing has too many points for a link.", ...calls });
  sheet.replaceChildren(...entries.map(entry), button("Close", "", toggle));
  const copyLink = ({ target }) => (url ? copy(url, target) : Promise.reject()).catch(() => (sheet.hidden = false));
  return [button("Copy link", "", copyLink), opener];
}
