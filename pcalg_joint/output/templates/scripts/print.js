// Paper cannot scroll or page, so a table is printed as its matching rows, in blocks of columns that fit.

const MOST_PRINTED_ROWS = 1000;
const PRINTED_COLUMNS = 8;

function printable(table) {
  const rows = table.rows.slice(0, MOST_PRINTED_ROWS);
  const names = table.columns.filter((column, j) => j < table.nPinned || column.kind === "group");
  const others = table.columns.filter((column) => !names.includes(column));
  const nBlocks = Math.max(1, Math.ceil(others.length / (PRINTED_COLUMNS - names.length)));
  const size = Math.ceil(others.length / nBlocks);
  const blocks = Array.from({ length: nBlocks }, (_, block) => {
    const columns = [...names, ...others.slice(block * size, (block + 1) * size)];
    const cells = (row) => columns.map((column) => html("td", { class: column.kind }, cellText(column, row)));
    const headings = html("tr", {}, columns.map((column) => headingOf(column)));
    return html("table", {}, html("thead", {}, headings), html("tbody", {}, rows.map((row) => html("tr", {}, cells(row)))));
  });
  const filters = table.filters.filter(({ word }) => word >= 0).map(({ word }) => nameOf(word));
  const remarks = [
    table.describe(0, rows.length),
    filters.length && `Only ${filters.join(" and ")}.`,
    nBlocks > 1 && `The columns are printed in ${nBlocks} blocks.`,
  ];
  return html("div", { class: "printed" }, html("p", {}, remarks.filter(Boolean).join(" ")), blocks);
}
