// One edge's weight in every group, side by side on one axis.

const VERDICTS = {
  differs: "Its weight was shown to differ between the groups",
  same: "Its weight was shown to be alike in all groups",
  undetermined: "These samples cannot tell whether its weight differs between the groups",
};

function describePair(pair) {
  const [edge, test] = [merged(pair), testOf(pair)];
  const sureness = rowsOf(pair, "edges.csv").map((row) => row.direction_probability).filter(Number.isFinite);
  const sentences = [edge?.directed ? `${RESULT.backing_of_arrows} this direction` : "The data do not settle its direction"];
  if (sureness.length) {
    sentences[0] += ` (${nameOf(pair.source)} to ${nameOf(pair.target)} has probability ${Math.min(...sureness).toFixed(2)})`;
  }
  if (test) sentences.push(`${VERDICTS[WORDS[test.verdict]]} (q\u00a0=\u00a0${rounded(test.q_value, 2)})`);
  else if (GROUPS.length > 1) sentences.push("Whether it differs between the groups was not tested");
  if (Number.isFinite(test?.samples_needed)) sentences.push(`A study of about ${count(test.samples_needed)} ${RESULT.unit} in all would probably settle that`);
  return `${sentences.join(". ")}.`;
}

function describeGroup(edge, candidate) {
  const probability = (edge ?? candidate)?.probability;
  return `${edge ? "kept" : "not kept"}${Number.isFinite(probability) ? `, probability ${probability.toFixed(2)}` : ""}`;
}

// Zero and some round numbers that span the values.
function ticksOf(values, most) {
  const [low, high] = values.reduce(([a, b], value) => [Math.min(a, value), Math.max(b, value)], [0, 0]);
  const rough = (high - low || 1) / most;
  const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: Math.max(2, last - first + 1) }, (_, i) => Number(((first + i) * step).toPrecision(6)));
}

function drawWeights(holder, available) {
  const pair = chosen.pair;
  holder.hidden = !pair;
  if (!pair) return;
  holder.querySelector("h3").textContent = pairName(pair);
  holder.querySelector(".finding").textContent = describePair(pair);
  const [edges, intervals, candidates] = ["edges.csv", "intervals.csv", "probabilities.csv"].map((file) => byGroup(pair, file));
  const estimates = edges.map((edge, k) => intervals[k] ?? edge ?? {});
  const width = Math.min(available, 860);
  // On a phone each group's words stand above its interval, and elsewhere on both sides of it.
  const isStacked = width < 600;
  const [row, left, right] = isStacked ? [62, 22, width - 22] : [40, 200, width - 190];
  const ticks = ticksOf(estimates.flatMap(({ weight, low, high }) => [weight, low, high]).filter(Number.isFinite), 4);
  const at = (value) => left + ((right - left) * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);
  const bottom = row * GROUPS.length + 6;
  const rows = estimates.map((estimate, k) => {
    const { weight, low, high } = estimate;
    const [top, colour] = [row * k, colourOf(estimate)];
    const y = top + (isStacked ? 48 : 20);
    const hasInterval = Number.isFinite(low) && Number.isFinite(high);
    const numbers = rounded(weight) + (hasInterval ? ` (${rounded(low, 2)} to ${rounded(high, 2)})` : "");
    return svg(
      "g",
      { class: "estimate" },
      label(0, top + 12, fitted(nameOf(GROUPS[k].word), isStacked ? width - textWidth(numbers) - 10 : left - 20, true), { "font-weight": "bold" }),
      aside(0, top + 28, describeGroup(edges[k], candidates[k])),
      label(width - 1, isStacked ? top + 12 : y, numbers, { "text-anchor": "end" }),
      isStacked && rule(at(0), y - 9, at(0), y + 9, { stroke: STYLE.grey }),
      hasInterval && rule(at(low), y, at(high), y, { stroke: colour, "stroke-width": 2, class: "interval" }),
      Number.isFinite(weight) && svg("circle", { cx: at(weight), cy: y, r: 5, fill: edges[k] ? colour : "#fff", stroke: colour, "stroke-width": 2 }),
    );
  });
  const { source, target } = estimates.find((estimate) => "source" in estimate) ?? pair;
  const axis = estimates.some(({ weight }) => Number.isFinite(weight)) && [
    !isStacked && rule(at(0), 0, at(0), bottom, { stroke: STYLE.grey }),
    rule(left, bottom, right, bottom),
    ...ticks.flatMap((tick) => [rule(at(tick), bottom, at(tick), bottom + 4), aside(at(tick), bottom + 14, `${tick}`.replace(/^-/, "\u2212"), { "text-anchor": "middle" })]),
    aside((left + right) / 2, bottom + 34, fitted(`change in ${nameOf(target)} per unit of ${nameOf(source)}`, width), { "text-anchor": "middle" }),
  ];
  holder.querySelector(".drawing").replaceChildren(picture(width, bottom + (axis ? 46 : 0), pairName(pair), axis, rows));
}
