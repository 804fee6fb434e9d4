// One variable with all of its neighbours, a panel for each group. The neighbours have one order in all panels.

const ROW = 28;
const PANEL = { least: 320, most: 460, gap: 24, top: 44 };
// More panels wait for a click, which keeps a hub in many groups quick to draw.
const MOST_PANELS = 12;
const MOST_SPOKES = 5000;
// Beyond this the lines run level, since a fan's would merge.
const MOST_FANNED = 16;

// First those that act on the variable, then those of unknown direction, then those that it acts on.
function spokesOf(node) {
  const spokes = NEIGHBOURS[node].map((pair) => {
    const edge = merged(pair);
    const side = edge?.directed ? (edge.target === node ? 0 : 2) : 1;
    return { pair, side, other: otherEnd(pair, node), edges: byGroup(pair, "edges.csv"), strength: edge ? strengthOf(edge) : 0 };
  });
  return spokes.sort((a, b) => a.side - b.side || b.strength - a.strength || a.other - b.other);
}

function describeNeighbours(node, spokes) {
  if (!spokes.length) return `${nameOf(node)} was measured, and no edge was found for it.`;
  const [into, unknown, out] = [0, 1, 2].map((side) => spokes.filter((spoke) => spoke.side === side).length);
  if (unknown === spokes.length) return `${nameOf(node)} has ${counted(unknown, "neighbour")}, of unknown direction.`;
  const kinds = [into && `${count(into)} upstream`, out && `${count(out)} downstream`, unknown && `${count(unknown)} of unknown direction`];
  return `${nameOf(node)} has ${counted(spokes.length, "neighbour")}: ${kinds.filter(Boolean).join(", ")}.`;
}

// What the other tables say of a variable.
function describeVariable(node) {
  const tests = rowsWhere("variable_tests.csv", "node", node).map(({ verdict, q_value }) => {
    const finding = WORDS[verdict] === "differs" ? "was shown" : "was not shown";
    return `Its response to its regulators ${finding} to differ between the groups (q\u00a0=\u00a0${rounded(q_value, 2)}).`;
  });
  const conditions = rowsWhere("target_effects.csv", "target", node).map(({ condition, kind, effect }) => {
    return `${nameOf(condition)} (${WORDS[kind]}${effect === null ? "" : `, ${rounded(effect, 2)}`})`;
  });
  const sparse = rowsWhere("counting_noise.csv", "node", node).filter(({ signal }) => signal === null);
  const isUnjoined = (row) => !PAIRS.has(pairKey(row.source, row.target));
  const candidates = ["source", "target"].flatMap((end) => rowsWhere("probabilities.csv", end, node)).filter(isUnjoined);
  const likeliest = candidates.reduce((best, row) => (row.probability > best.probability ? row : best), candidates[0]);
  const named = (names) => names.slice(0, 8).join(", ") + (names.length > 8 ? ` and ${count(names.length - 8)} more` : "");
  return [
    likeliest && `The likeliest edge that was not kept is with ${nameOf(otherEnd(likeliest, node))} (probability ${likeliest.probability.toFixed(2)}).`,
    ...tests,
    conditions.length && `Conditions that target it: ${named(conditions)}.`,
    sparse.length && `It has too few counts for any edge in ${named(sparse.map(({ group }) => nameOf(group)))}.`,
  ].filter(Boolean);
}

function drawNeighbourhood(holder, width, showsAll = false) {
  const node = chosen.variable;
  const spokes = spokesOf(node);
  holder.querySelector(".finding").textContent = [describeNeighbours(node, spokes), ...describeVariable(node)].join(" ");
  holder.querySelector("figure").hidden = !spokes.length;
  if (!spokes.length) return holder.querySelector(".drawing").replaceChildren();
  const most = showsAll ? Infinity : Math.max(1, Math.min(MOST_PANELS, Math.floor(MOST_SPOKES / spokes.length)));
  const groups = GROUPS.slice(0, most);
  const across = Math.max(1, Math.min(groups.length, Math.floor((width + PANEL.gap) / (PANEL.least + PANEL.gap))));
  const panelWidth = Math.min(PANEL.most, Math.floor((width + PANEL.gap) / across - PANEL.gap));
  const rest = groups.length < GROUPS.length && html(
    "p",
    {},
    `${count(groups.length)} of ${count(GROUPS.length)} groups are drawn. `,
    button("Draw all groups", () => drawNeighbourhood(holder, width, true)),
  );
  holder.querySelector(".drawing").replaceChildren(
    html("div", { class: "panels" }, groups.map((_, k) => panelOf(node, spokes, k, panelWidth))),
    rest || "",
    keyOf({ hasAbsent: spokes.some((spoke) => spoke.edges.includes(undefined)) }),
  );
}

function panelOf(node, spokes, k, width) {
  const height = ROW * spokes.length;
  const isFanned = spokes.length <= MOST_FANNED;
  const pitch = isFanned ? 13 : ROW;
  const hub = { y: PANEL.top + height / 2, width: Math.min(0.27 * width, textWidth(nameOf(node)) + 16), isChosen: true };
  const longest = spokes.reduce((most, spoke) => Math.max(most, textWidth(nameOf(spoke.other))), 24);
  const boxWidth = Math.min(0.33 * width, longest + 12);
  const boxLeft = width - boxWidth - 72;
  const marks = spokes.flatMap(({ pair, other, edges }, i) => {
    const edge = edges[k];
    const y = PANEL.top + ROW * (i + 0.5);
    const ends = [[hub.width + 2, hub.y + pitch * (i - (spokes.length - 1) / 2)], [boxLeft - 1, y]];
    if (edge?.target === node) ends.reverse();
    const weight = edge && label(width - 1, y, rounded(edge.weight, 2), { "text-anchor": "end", "font-size": 12, fill: colourOf(edge), class: "weight" });
    return [
      pairMark(pair, edgeMark(edge, ...ends, { isCurved: true, isDiffering: differs(pair) }), weight),
      variableBox(other, { x: boxLeft + boxWidth / 2, y, width: boxWidth, isIdle: !edge, more: NEIGHBOURS[other].length - 1 }),
    ];
  });
  const { word, size } = GROUPS[k];
  const samples = size ? counted(size, "sample") : "";
  return picture(
    width,
    PANEL.top + height + 4,
    nameOf(word),
    label(0, 14, fitted(nameOf(word), width - textWidth(samples) - 10, true), { "font-weight": "bold" }),
    aside(width - 1, 14, samples, { "text-anchor": "end" }),
    rule(0, 29, width, 29),
    marks,
    variableBox(node, { ...hub, x: hub.width / 2 + 1, height: Math.max(26, pitch * spokes.length + 4), textY: isFanned ? hub.y : PANEL.top + ROW / 2 }),
  );
}
