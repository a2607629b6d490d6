// A square to draw on. Its value is JSON: a list of strokes, each of [x, y] points, y upwards.
// components.py supplies the constants in capitals.

const root = document.createElement("div");
element.after(root);
root.className = "pad";
root.innerHTML = `
  <canvas width="640" height="640" role="img" aria-label="Drawing pad"></canvas>
  <span>Draw here</span>
  <div><button>Undo</button><button>Clear</button></div>`;
const canvas = root.querySelector("canvas");
const context = canvas.getContext("2d");
const [undo, clear] = root.querySelectorAll("button");
let strokes = [];
let penId = null;

function draw() {
  const scale = canvas.width / 2 / HALF_WIDTH;
  context.reset();
  context.setTransform(scale, 0, 0, -scale, canvas.width / 2, canvas.height / 2);
  Object.assign(context, { lineWidth: PEN, lineCap: "round", lineJoin: "round", strokeStyle: INK });
  for (const stroke of strokes) {
    context.moveTo(...stroke[0]);
    for (const [x, y] of stroke) context.lineTo(x + 1e-4, y); // the nudge makes a tap show
  }
  context.stroke();
  root.querySelector("span").hidden = strokes.length > 0;
}

function extend(event) {
  if (event.pointerId !== penId) return;
  const box = canvas.getBoundingClientRect();
  const onPad = (share) => Number(((2 * Math.min(1, Math.max(0, share)) - 1) * HALF_WIDTH).toFixed(2));
  strokes.at(-1).push([onPad((event.clientX - box.left) / box.width), onPad((box.bottom - event.clientY) / box.height)]);
  draw();
}

function publish(kept) {
  [strokes, penId] = [kept, null];
  draw();
  props.value = JSON.stringify(strokes);
  trigger("edit");
}

canvas.onpointerdown = (event) => {
  if (penId !== null) return;
  penId = event.pointerId;
  canvas.setPointerCapture(penId);
  strokes.push([]);
  extend(event);
};
canvas.onpointermove = extend;
canvas.onpointerup = canvas.onpointercancel = (event) => event.pointerId === penId && publish(strokes);
undo.onclick = () => publish(strokes.slice(0, -1));
clear.onclick = () => publish([]);

function load() {
  if (penId === null) strokes = JSON.parse(props.value);
  draw();
}
watch("value", load);
load();
if (APPEARS_ON_DEMAND) root.scrollIntoView({ block: "nearest" }); // on a phone it is far down
