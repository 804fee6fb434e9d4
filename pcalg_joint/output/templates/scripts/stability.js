// How often the chosen variable's edges were found, against the penalty.

function drawStability(holder, available) {
  const { multipliers, threshold, sources, targets, shares } = RESULT.paths;
  const [width, left, top, bottom] = [Math.min(available, 640), 36, 12, 222];
  const right = width - 130;
  const [low, high] = [multipliers[0], multipliers.at(-1)];
  const x = (multiplier) => (high > low ? left + ((right - left) * (multiplier - low)) / (high - low) : (left + right) / 2);
  const y = (share) => bottom - (bottom - top) * share;
  const pathOf = (i) => {
    const own = shares.slice(i * multipliers.length, (i + 1) * multipliers.length);
    const points = high > low ? own.map((share, j) => [x(multipliers[j]), y(share)]) : [left, right].map((end) => [end, y(own[0])]);
    return { other: sources[i] + targets[i] - chosen.variable, points, isKept: RESULT.paths.kept[i] };
  };
  const paths = [...sources.keys()].filter((i) => sources[i] === chosen.variable || targets[i] === chosen.variable).map(pathOf);
  const named = paths.filter((path) => path.isKept).slice(0, 12).sort((a, b) => a.points.at(-1)[1] - b.points.at(-1)[1]);
  let height = -Infinity;
  const names = named.flatMap(({ other, points }, i) => {
    height = Math.max(height + 16, Math.min(points.at(-1)[1], bottom - 16 * (named.length - 1 - i)));
    return [rule(...points.at(-1), right + 16, height), label(right + 20, height, fitted(nameOf(other), 108))];
  });
  holder.querySelector(".drawing").replaceChildren(
    picture(
      width,
      bottom + 46,
      "Stability paths",
      [0, 0.5, 1].flatMap((share) => [rule(left, y(share), right, y(share)), aside(left - 6, y(share), `${share}`, { "text-anchor": "end" })]),
      multipliers.map((multiplier) => aside(x(multiplier), bottom + 14, `${multiplier}`, { "text-anchor": "middle" })),
      aside(left, bottom + 34, "penalty, as a multiple of the estimator's"),
      rule(left, y(threshold), right, y(threshold), { stroke: STYLE.ink, "stroke-dasharray": "5 4" }),
      paths.map(({ points, isKept }) => svg("polyline", { points: points.join(" "), fill: "none", stroke: isKept ? STYLE.unsigned : STYLE.pale, "stroke-width": isKept ? 2 : 1 })),
      names,
    ),
  );
}
