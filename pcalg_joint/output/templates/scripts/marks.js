// What the pictures are made of. Styles are attributes, so that a downloaded picture keeps them.

const STYLE = RESULT.style;
const FONT = "Helvetica, Arial, sans-serif";
const FONT_SIZE = 13;
const BOX_HEIGHT = 22;
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, isBold = false) {
  ruler.font = `${isBold ? "bold " : ""}${FONT_SIZE}px ${FONT}`;
  return ruler.measureText(text).width;
}

// The end of a name stays, since names often differ there.
function fitted(text, width, isBold = false) {
  if (textWidth(text, isBold) <= width + 0.5) return text;
  const letters = [...text];
  for (let kept = Math.min(letters.length - 1, 60); ; kept--) {
    const tail = Math.ceil(kept / 3);
    const short = `${letters.slice(0, kept - tail).join("")}\u2026${letters.slice(-tail).join("")}`;
    if (kept < 3 || textWidth(short, isBold) <= width) return short;
  }
}

function picture(width, height, title, ...children) {
  const frame = { width, height, viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": title };
  return svg("svg", { ...frame, "font-family": FONT, "font-size": FONT_SIZE, fill: STYLE.ink }, ...children);
}

const label = (x, y, text, attributes = {}) => svg("text", { x, y: y + 4.5, ...attributes }, text);
const aside = (x, y, text, attributes = {}) => label(x, y, text, { "font-size": 12, fill: STYLE.grey, ...attributes });
const rule = (x1, y1, x2, y2, attributes = {}) => svg("line", { x1, y1, x2, y2, stroke: STYLE.pale, ...attributes });

function pressable(click) {
  const keydown = (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), click());
  return { click, keydown, tabindex: 0, role: "button" };
}

// A variable's box, given by its centre. `more` counts its neighbours that the picture leaves out.
function variableBox(node, { x, y, width, height = BOX_HEIGHT, textY = y, isChosen, isIdle, more }) {
  const [fill, stroke] = isChosen ? [STYLE.ink, STYLE.ink] : isIdle ? ["#fff", STYLE.pale] : ["#f3f4f6", STYLE.grey];
  const words = { "text-anchor": "middle", fill: isChosen ? "#fff" : isIdle ? STYLE.grey : STYLE.ink };
  return svg(
    "g",
    { class: "variable", ...pressable(() => chooseVariable(node)) },
    svg("title", {}, nameOf(node)),
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 6, fill, stroke, "stroke-width": 0.8 }),
    label(x, textY, fitted(nameOf(node), width - 10), words),
    more > 0 && aside(x + width / 2 + 3, y, `+${more}`, { class: "more", "font-size": 11, ...OUTLINED }),
  );
}

const OUTLINED = { stroke: "#fff", "stroke-width": 3, "paint-order": "stroke" };

function colourOf({ weight, isMixed }) {
  if (isMixed || !Number.isFinite(weight)) return STYLE.unsigned;
  return weight < 0 ? STYLE.negative : STYLE.positive;
}

function dashesOf({ probability }) {
  if (!Number.isFinite(probability) || probability >= STYLE.confident) return null;
  return probability >= STYLE.likely ? "8 4" : "2 4";
}

// An edge from one point to another; `edge` is undefined where the group did not keep it.
function edgeMark(edge, [x1, y1], [x2, y2], { isCurved, isDiffering } = {}) {
  const length = Math.hypot(x2 - x1, y2 - y1);
  const [dx, dy] = isCurved ? [Math.sign(x2 - x1), 0] : [(x2 - x1) / length, (y2 - y1) / length];
  const hasBar = edge?.weight < 0 && !edge.isMixed;
  const head = edge?.directed ? (hasBar ? 4 : 10) : 0;
  const [x, y] = [x2 - head * dx, y2 - head * dy];
  const d = `M${x1} ${y1}${isCurved ? `C${(x1 + x) / 2} ${y1} ${(x1 + x) / 2} ${y} ` : "L"}${x} ${y}`;
  const stroke = (colour, width, more) => svg("path", { d, fill: "none", stroke: colour, "stroke-width": width, ...more });
  const halo = isDiffering ? stroke(STYLE.differing, 11, { class: "differs" }) : stroke("#fff", 11, { opacity: 0, class: "reach" });
  if (!edge) return [halo, stroke(STYLE.pale, 0.8)];
  const colour = colourOf(edge);
  const width = Number.isFinite(edge.weight) ? 1 + 3 * (edge.strength ?? strengthOf(edge)) : 1.6;
  const wings = (reach) => `M${x - reach * dy} ${y + reach * dx}L${x + reach * dy} ${y - reach * dx}`;
  const tip = hasBar ? { d: wings(6), stroke: colour, "stroke-width": 3 } : { d: `${wings(5)}L${x2} ${y2}Z`, fill: colour };
  return [halo, stroke(colour, width, { class: "line", "stroke-dasharray": dashesOf(edge) }), head && svg("path", { class: "head", ...tip })];
}

function pairMark(pair, ...marks) {
  const attributes = { class: "pair", "data-pair": pairKey(pair.source, pair.target), ...pressable(() => choosePair(pair)) };
  return svg("g", attributes, svg("title", {}, pairName(pair)), ...marks);
}

// The key, as one small picture for each entry, so that it wraps to any width.
function keyOf({ hasAbsent, hasMixed, hasUnkept }) {
  const plain = { weight: 1, strength: 0.25, isMixed: true };
  const isSigned = Boolean(columnOf("edges.csv", "weight"));
  const isRated = columnOf("edges.csv", "probability")?.values.some(Number.isFinite);
  const entries = [
    isSigned && [{ weight: 1, strength: 0.25, directed: true }, "positive (raises)"],
    isSigned && [{ weight: -1, strength: 0.25, directed: true }, "negative (lowers)"],
    hasMixed && [plain, "grey: sign varies by group"],
    [plain, "no head: direction unknown"],
    isSigned && [{ ...plain, strength: 1 }, "thicker: stronger"],
    isRated && [plain, `solid: probability ${STYLE.confident} or more`],
    isRated && [{ ...plain, probability: STYLE.likely }, `${STYLE.likely} to ${STYLE.confident}`],
    isRated && [{ ...plain, probability: 0 }, `below ${STYLE.likely}`],
    hasAbsent && [undefined, "not kept in this group"],
    hasUnkept && [undefined, "tested, but not kept"],
    RESULT.n_differing && [plain, "shown by a test to differ", { isDiffering: true }],
  ];
  const keys = entries.filter(Boolean).map(([edge, words, options]) =>
    picture(Math.ceil(40 + textWidth(words) * 0.94), 20, words, edgeMark(edge, [1, 10], [32, 10], options), aside(38, 10, words)),
  );
  return html("div", { class: "key" }, keys);
}
