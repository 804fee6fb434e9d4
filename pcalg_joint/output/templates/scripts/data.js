// The result as page_data.py packed it, and its edges indexed by variable.

const RESULT = JSON.parse(byId("result").textContent);
// Every text is a position in WORDS, which starts with the variables.
const WORDS = RESULT.words;
const GROUPS = RESULT.groups;
const nameOf = (word) => visible(WORDS[word]);

for (const column of Object.values(RESULT.tables).flatMap((table) => table.columns)) {
  column.values = column.values.map((value) => (typeof value === "string" ? Number(value) : value));
}

const columnOf = (file, name) => RESULT.tables[file]?.columns.find((column) => column.name === name);

function rowOf(file, row) {
  return Object.fromEntries(RESULT.tables[file].columns.map(({ name, values }) => [name, values[row]]));
}

function rowsWhere(file, name, value) {
  return (columnOf(file, name)?.values ?? []).flatMap((own, row) => (own === value ? [rowOf(file, row)] : []));
}

// A pair is two variables that are joined in some group, or whose joining was tested.
const PAIRS = new Map();
const NEIGHBOURS = Array.from({ length: RESULT.n_variables }, () => []);
const pairKey = (a, b) => Math.min(a, b) * RESULT.n_variables + Math.max(a, b);
const otherEnd = (pair, node) => (pair.source === node ? pair.target : pair.source);

function indexPairs(file, addsPairs) {
  const [sources, targets] = ["source", "target"].map((name) => columnOf(file, name)?.values);
  sources?.forEach((source, row) => {
    const target = targets[row];
    let pair = PAIRS.get(pairKey(source, target));
    if (!pair && addsPairs) {
      pair = { source, target, rows: {} };
      PAIRS.set(pairKey(source, target), pair);
      NEIGHBOURS[source].push(pair);
      NEIGHBOURS[target].push(pair);
    }
    if (pair) (pair.rows[file] ??= []).push(row);
  });
}

indexPairs("edges.csv", true);
indexPairs("differences.csv", true);
indexPairs("intervals.csv", false);
indexPairs("probabilities.csv", false);

const rowsOf = (pair, file) => (pair.rows[file] ?? []).map((row) => rowOf(file, row));
const testOf = (pair) => rowsOf(pair, "differences.csv")[0];
const differs = (pair) => WORDS[testOf(pair)?.verdict] === "differs";

// A pair's row in each group, or undefined. Of two rows for a group, the first is the likelier direction.
function byGroup(pair, file) {
  const rows = rowsOf(pair, file);
  if (GROUPS.length === 1) return [rows[0]];
  const found = new Map(rows.reverse().map((row) => [row.group, row]));
  return GROUPS.map((group) => found.get(group.word));
}

// In standard deviations, since weights in the data's units cannot be compared.
const strengthOf = ({ source, target, weight }) =>
  Math.min(1, Math.abs((weight * RESULT.scales[source]) / RESULT.scales[target]) || 0);

// One edge to stand for all groups': it has an arrow or a sign only where they agree.
function merged(pair) {
  const edges = rowsOf(pair, "edges.csv");
  if (!edges.length) return undefined;
  const { source, target, weight } = edges.reduce((a, b) => (Math.abs(b.weight) > Math.abs(a.weight) ? b : a));
  const probabilities = edges.map((edge) => edge.probability).filter(Number.isFinite);
  return {
    source,
    target,
    weight,
    isMixed: edges.some((edge) => edge.weight * weight < 0),
    directed: edges.every((edge) => edge.directed && edge.source === source),
    probability: probabilities.length ? Math.max(...probabilities) : undefined,
  };
}

function pairName(pair) {
  const edge = merged(pair) ?? pair;
  return `${nameOf(edge.source)} ${edge.directed ? "\u2192" : "\u2014"} ${nameOf(edge.target)}`;
}
