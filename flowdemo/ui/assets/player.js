// The player: one clock for all panels, its controls, and the text around the pictures.
// Gradio supplies `element`, `props`, `trigger` and `watch`. All text goes in as text, never markup.

const SECONDS_AT_END = 2;
const ICONS = {
  play: "M5 2l9 6-9 6z",
  pause: "M3 2h4v12H3zM9 2h4v12H9z",
  back: "M3 3h2v10H3zM13 3v10L6 8z",
  next: "M11 3h2v10h-2zM3 3v10l7-5z",
};
const icon = (name) => `<svg viewBox="0 0 16 16" aria-hidden="true"><path d="${ICONS[name]}"/></svg>`;

// Beside `element`, because Gradio resets what is inside it whenever the value changes.
const root = document.createElement("div");
element.after(root);
root.className = "player";
root.innerHTML = `
  <dl class="figures"></dl>
  <div class="screen">
    <div class="stage"></div>
    <div class="message" role="status"><p>Loading…</p><button class="action" hidden>Run</button></div>
    <div class="share" hidden></div>
  </div>
  <div class="bar" hidden>
    <button class="back" aria-label="Previous step">${icon("back")}</button>
    <button class="toggle"></button>
    <button class="next" aria-label="Next step">${icon("next")}</button>
    <span class="end"></span>
    <div class="track"><div class="ticks"></div><input type="range" min="0" max="1" step="any"></div>
    <span class="end"></span>
    <output aria-live="off"></output>
    <span class="downloads"></span>
  </div>
  <div class="busy" hidden><progress></progress><span role="status"></span><button class="action">Stop</button></div>
  <p class="note" aria-live="polite"></p>`;
const find = (selector) => root.querySelector(selector);
const [stage, slider] = [find(".stage"), find("input")];

let scene = null;
let views = new Map(); // panel → { figure, canvas, paint }
let [now, followed, onScreen, frameRequest] = [0, null, true, 0];
let playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;

function make(tag, className = "", ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function button(text, className, onclick) {
  return Object.assign(make("button", className, text), { onclick });
}

const colourOf = (row) => scene.palette[row % scene.palette.length];

const definitions = (entries) =>
  Object.entries(entries).map(([name, value]) => {
    const row = make("div", "", make("dt", "", name), make("dd", "", value));
    return Object.assign(row, { title: scene.glossary?.[name] ?? "" });
  });

function draw() {
  if (!scene) return;
  const time = Math.min(now, 1);
  for (const [panel, { figure, paint }] of views) {
    paint?.(time, followed);
    if (panel.titles) figure.firstChild.textContent = panel.titles[frameBefore(panel.clock, time)];
  }
  const { name, route, digits, steps, holds } = scene.clock;
  const along = (holds ? steps[frameBefore(steps, time)] : time) * (route.length - 1);
  const leg = Math.min(Math.floor(along), route.length - 2);
  const text = `${name} ${(route[leg] + (along - leg) * (route[leg + 1] - route[leg])).toFixed(digits)}`;
  slider.value = time;
  slider.ariaValueText = find("output").textContent = text;
}

function setPlaying(wanted) {
  playing = wanted;
  Object.assign(find(".toggle"), { innerHTML: icon(playing ? "pause" : "play"), ariaLabel: playing ? "Pause" : "Play" });
  cancelAnimationFrame(frameRequest); // so that there is only ever one loop
  let previous = null;
  const tick = (timestamp) => {
    const seconds = scene.clock.seconds;
    const before = now;
    // A picture about to be replaced stands still, leaving the cores to a server on this machine.
    if (!root.closest(".pending")) now += Math.min(timestamp - (previous ?? timestamp), 100) / 1000 / seconds;
    previous = timestamp;
    if (now > 1 + SECONDS_AT_END / seconds) now = 0;
    if (Math.min(now, 1) !== Math.min(before, 1)) draw();
    frameRequest = requestAnimationFrame(tick);
  };
  if (playing && onScreen && scene && !scene.busy && !scene.grows && find(".message").hidden) {
    frameRequest = requestAnimationFrame(tick);
  }
}

function seek(time) {
  now = time;
  setPlaying(false);
  draw();
}

function step(direction) {
  const [steps, time] = [scene?.clock.steps ?? [], Math.min(now, 1)];
  seek(direction > 0 ? (steps.find((t) => t > time + 1e-6) ?? 1) : (steps.findLast((t) => t < time - 1e-6) ?? 0));
}

function toggle() {
  if (!playing && now >= 1) now = 0;
  setPlaying(!playing);
}

function follow(particle) {
  followed = particle;
  root.dataset.following = particle ?? "";
  find(".note").replaceChildren(scene.note ?? "");
  if (particle !== null) find(".note").prepend(button("Stop following", "", () => follow(null)), " ");
  draw();
}

function viewOf(panel) {
  const figure = make("figure", panel.kind, make("figcaption", "", panel.title));
  if (panel.kind === "gap") {
    const box = make("div", "picture", make("p", "", panel.text), button("Train it now", "action", () => trigger("apply")));
    figure.append(box);
    return { figure, box };
  }
  const canvas = Object.assign(make("canvas", "picture"), { role: "img", ariaLabel: panel.title });
  const paint = PAINTERS[panel.kind](canvas, panel, scene.palette);
  if (paint.nearest) canvas.onclick = (event) => follow(paint.nearest(Math.min(now, 1), event));
  figure.append(canvas);
  if (panel.stats) figure.append(make("dl", "stats", ...definitions(panel.stats)));
  for (const row of panel.labels ?? []) figure.append(make("div", "labels", ...row.map((text) => make("span", "", text))));
  return { figure, box: canvas, paint };
}

function arrange() {
  if (!scene || !stage.clientWidth) return;
  root.classList.toggle("narrow", stage.clientWidth < NARROW);
  const best = scene.table ? tableArrangement : bestArrangement;
  const { rows, heights, beside, statsColumns } = best(scene.panels, stage.clientWidth, stage.clientHeight);
  stage.classList.toggle("table", Boolean(scene.table));
  stage.classList.toggle("beside", beside);
  stage.style.setProperty("--stats-columns", statsColumns);
  const rowOf = (row, i) => {
    const figures = row.map((panel) => {
      const { figure, box } = views.get(panel);
      const [width, height] = [Math.floor(heights[i] * panel.aspect), Math.floor(heights[i])];
      figure.style.cssText = `--width: ${width}px; --height: ${height}px; --colour: ${colourOf(i)}`;
      Object.assign(box, { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
      return figure;
    });
    return make("div", "panels", ...figures);
  };
  stage.replaceChildren(...rows.map(rowOf));
  draw();
}

function showControls() {
  const { steps, lanes = [], ends, label } = scene.clock;
  slider.ariaLabel = label;
  root.querySelectorAll(".end").forEach((node, i) => (node.textContent = ends[i]));
  const ticks = (times, colour) => {
    const marks = times.length > 201 ? [] : times.map((t) => Object.assign(make("i"), { style: `left: ${100 * t}%` }));
    return Object.assign(make("div", "", ...marks), { style: colour ? `color: ${colour}` : "" });
  };
  find(".ticks").replaceChildren(...(lanes.length ? lanes.map((times, i) => ticks(times, colourOf(i))) : [ticks(steps)]));
  find(".figures").replaceChildren(...definitions(scene.figures ?? {}));
  const download = (format) => {
    const node = button(`↓ ${format.toUpperCase()}`, "", () => {
      node.ariaBusy = "true";
      trigger("download", { format });
    });
    return Object.assign(node, { ariaLabel: `Download ${format.toUpperCase()}` });
  };
  find(".downloads").replaceChildren(...(scene.downloads ?? []).map(download), ...shareButtons(scene, find(".share")));
}

function show(next) {
  const { message, busy } = next;
  const hadFocus = root.querySelector(":is(.message, .busy) :focus");
  root.closest(".column").querySelectorAll(".presets button").forEach((preset, i) => (preset.ariaPressed = i === next.preset));
  find(".message").hidden = !message;
  find(".message p").textContent = message ?? "";
  find(".message button").hidden = !next.can_run;
  find(".bar").hidden = Boolean(busy);
  find(".bar").inert = Boolean(message);
  find(".busy").hidden = !busy;
  find(".share").hidden ||= !next.calls;
  root.classList.toggle("stale", !next.panels);
  if (busy) {
    find(".busy span").textContent = busy.text;
    if (busy.share === null) find("progress").removeAttribute("value");
    else find("progress").value = busy.share;
  }
  if (next.panels) {
    // What was just watched being computed opens on its result, as does a still first picture.
    const isUnfinished = (each) => each?.busy || each?.grows;
    if (isUnfinished(next)) now = 1;
    else if (isUnfinished(scene) || (!playing && scene?.clock.label !== next.clock.label)) now = next.clock.rest;
    else if (playing) now = 0;
    scene = next;
    views = new Map(scene.panels.map((panel) => [panel, viewOf(panel)]));
    const isStillThere = scene.panels.every((panel) => !panel.colours || followed < panel.colours.values.length);
    followed = isStillThere && !busy ? followed : null;
    showControls();
    arrange();
    follow(followed);
  } else if (scene) {
    scene.busy = busy;
  }
  setPlaying(playing);
  // Run gives way to Stop, and Stop to Play: the keyboard goes along.
  if (hadFocus) find(busy ? ".busy button" : message ? ".message button" : ".toggle").focus({ preventScroll: true });
  if (next.can_run) find(".message button").scrollIntoView({ block: "nearest" }); // on a phone it is far up
  if (next.grows) trigger("expand");
  root.dataset.grows = Boolean(next.grows);
  root.dataset.shown = Number(root.dataset.shown ?? 0) + 1;
}

async function load() {
  const text = props.value;
  if (!text) return;
  const next = await unpackScene(text);
  if (text === props.value) show(next); // a later scene may have overtaken this one
}

find(".toggle").onclick = toggle;
find(".back").onclick = () => step(-1);
find(".next").onclick = () => step(1);
find(".message button").onclick = () => trigger("submit");
find(".busy button").onclick = () => trigger("stop");
slider.oninput = () => seek(slider.valueAsNumber);
root.onkeydown = (event) => {
  const keys = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), Home: () => seek(0), End: () => seek(1) };
  keys.Escape = () => {
    find(".share").hidden = true;
    follow(null);
  };
  if (event.target.tagName !== "BUTTON") keys[" "] = toggle;
  if (!keys[event.key] || !scene) return;
  event.preventDefault();
  keys[event.key]();
};
stage.tabIndex = -1; // a click on the picture brings the keys to the player

let arrangedFor = "";
new ResizeObserver(() => {
  // On a phone the stage's height follows from the panels, and must not arrange them again.
  const size = `${stage.clientWidth} ${stage.clientWidth < NARROW || stage.clientHeight}`;
  if (size !== arrangedFor) requestAnimationFrame(arrange);
  arrangedFor = size;
}).observe(stage);
new IntersectionObserver((entries) => {
  onScreen = entries.at(-1).isIntersecting;
  setPlaying(playing);
}).observe(root);

watch("value", load);
load();
