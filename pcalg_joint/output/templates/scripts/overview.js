// The network of all groups together, on the layout that page_data.py chose for this width.

function drawOverview(holder, width) {
  const map = RESULT.maps.find((one) => one.least_width <= width) ?? RESULT.maps.at(-1);
  const stretch = Math.min(width / map.width, 1.15);
  const boxes = new Map(
    map.nodes.map((node, i) => {
      const box = { y: map.y[i], width: Math.min(textWidth(nameOf(node)), map.longest) + 12 };
      // The layout only guessed the reader's font, and a count may follow the name.
      box.x = Math.max(box.width / 2 + 1, Math.min(map.x[i] * stretch, map.width * stretch - box.width / 2 - 30));
      return [node, box];
    }),
  );
  const pairs = new Set(map.nodes.flatMap((node) => NEIGHBOURS[node].filter((pair) => boxes.has(otherEnd(pair, node)))));
  const marks = [...pairs].map((pair) => {
    const edge = merged(pair);
    const [from, to] = [boxes.get((edge ?? pair).source), boxes.get((edge ?? pair).target)];
    return pairMark(pair, edgeMark(edge, borderTowards(from, to), borderTowards(to, from), { isDiffering: differs(pair) }));
  });
  const variables = [...boxes].map(([node, box]) => {
    const more = NEIGHBOURS[node].filter((pair) => !pairs.has(pair)).length;
    return variableBox(node, { ...box, more, isChosen: node === chosen.variable, isIdle: !NEIGHBOURS[node].length });
  });
  const hasMixed = [...pairs].some((pair) => merged(pair)?.isMixed);
  holder.querySelector(".drawing").replaceChildren(
    picture(Math.floor(map.width * stretch), map.height, "The network", marks, variables),
    keyOf({ hasMixed, hasUnkept: [...pairs].some((pair) => !merged(pair)) }),
  );
  holder.querySelector(".extent").textContent = map.caption;
}

function borderTowards(box, other) {
  const [dx, dy] = [other.x - box.x, other.y - box.y];
  const share = Math.min((box.width / 2 + 1) / Math.abs(dx), (BOX_HEIGHT / 2 + 1) / Math.abs(dy));
  return [box.x + share * dx, box.y + share * dy];
}
