// What the reader has chosen, and keeping the page in step with it.

// The width of A4 or Letter inside the margins, in CSS pixels.
const PRINTED_WIDTH = 680;
const chosen = { variable: RESULT.first_variable, pair: undefined };
const tables = new Map();
let drawnWidth;

// A hidden window has no width to draw in.
const screenWidth = () => Math.max(280, byId("explore").clientWidth);

function draw(width = screenWidth()) {
  drawnWidth = width;
  drawOverview(byId("network"), width);
  drawNeighbourhood(byId("neighbourhood"), width);
  drawChosenPair();
  if (RESULT.paths) drawStability(byId("stability"), width);
  for (const table of tables.values()) table.pin();
}

function drawChosenPair() {
  drawWeights(byId("edge"), drawnWidth);
  const key = chosen.pair && `${pairKey(chosen.pair.source, chosen.pair.target)}`;
  for (const mark of document.querySelectorAll(".pair")) mark.classList.toggle("chosen", mark.dataset.pair === key);
}

// Another variable's picture must not pass for that of a name that is unknown.
function refuse(reason) {
  byId("unknown").value = reason;
  byId("chosen").hidden = Boolean(reason);
}

function showVariable(node, pair) {
  refuse("");
  chosen.variable = node;
  chosen.pair = pair ?? NEIGHBOURS[node].find(differs) ?? spokesOf(node)[0]?.pair;
  draw();
}

function chooseVariable(node, pair) {
  finder.querySelector("input").value = nameOf(node);
  showVariable(node, pair);
  byId("explore").scrollIntoView();
}

function choosePair(pair) {
  if (NEIGHBOURS[chosen.variable].includes(pair)) {
    chosen.pair = pair;
    drawChosenPair();
  } else {
    chooseVariable(pair.target, pair);
  }
  byId("edge").scrollIntoView({ block: "nearest" });
}

const finder = variableField("Variable", (text) => {
  const node = variableNamed(text);
  if (node >= 0) showVariable(node);
  else refuse(text && notMeasured(text));
});
byId("finder").prepend(finder);

for (const link of document.querySelectorAll("[data-variable]")) {
  link.addEventListener("click", () => chooseVariable(Number(link.dataset.variable)));
}
const MOST_NAMED = 8;
const differing = [...PAIRS.values()].filter(differs).sort((a, b) => testOf(a).p_value - testOf(b).p_value);
byId("differing")?.append(
  differing.length > MOST_NAMED ? "The clearest differences: " : "Shown to differ: ",
  ...differing.slice(0, MOST_NAMED).flatMap((pair, i) => [i ? ", " : "", button(pairName(pair), () => choosePair(pair), { class: "name" })]),
  ".",
);
for (const figure of document.querySelectorAll("figure")) {
  const buttons = [button("Download SVG", () => downloadSvg(figure)), button("Download PNG", () => downloadPng(figure))];
  figure.append(html("div", { class: "controls" }, buttons));
}
for (const holder of document.querySelectorAll("details[data-file]")) {
  const build = () => holder.open && !tables.has(holder) && tables.set(holder, new Table(holder));
  holder.addEventListener("toggle", build);
  build();
}

addEventListener("resize", () => screenWidth() !== drawnWidth && !matchMedia("print").matches && draw());
addEventListener("beforeprint", () => {
  draw(PRINTED_WIDTH);
  for (const [holder, table] of tables) if (holder.open) holder.append(printable(table));
});
addEventListener("afterprint", () => {
  for (const printed of document.querySelectorAll(".printed")) printed.remove();
  draw();
});

finder.querySelector("input").value = nameOf(chosen.variable);
showVariable(chosen.variable);
