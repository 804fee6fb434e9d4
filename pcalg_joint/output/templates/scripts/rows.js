// Which rows of a table match, and in what order.

const inNameOrder = new Intl.Collator("en", { numeric: true }).compare;
const holdsWords = (column) => ["variable", "group", "choice", "text"].includes(column.kind);

function cellText(column, row) {
  const value = column.values[row];
  if (value === null) return "";
  if (holdsWords(column)) return nameOf(value);
  if (column.kind === "share") return value.toFixed(2);
  return column.kind === "flag" ? (value ? "yes" : "no") : rounded(value);
}

const distinctWords = (columns) => [...new Set(columns.flatMap((column) => column.values))].filter((word) => word !== null);

// A filter keeps the rows in which any of its columns holds exactly its word.
function matching(rows, filters) {
  const active = filters.filter(({ word }) => word !== undefined);
  return rows.filter((row) => active.every(({ columns, word }) => columns.some(({ values }) => values[row] === word)));
}

// Names start at A and p-values at the smallest. Other numbers start at the largest, whatever their sign.
const startsAscending = (column) => holdsWords(column) || column.kind === "p_value";

function sortedRows(column, isAscending) {
  let keys = column.values;
  if (holdsWords(column)) {
    const words = distinctWords([column]).sort((a, b) => inNameOrder(WORDS[a], WORDS[b]));
    const ranks = new Map(words.map((word, rank) => [word, rank]));
    keys = keys.map((word) => ranks.get(word) ?? null);
  } else if (column.kind === "size") {
    keys = keys.map((value) => value && Math.abs(value));
  }
  const sign = isAscending ? 1 : -1;
  return [...keys.keys()].sort((a, b) => (keys[a] === null) - (keys[b] === null) || sign * (keys[a] - keys[b]));
}
