"use strict";

const PAGE = 100;

// Rows are built as they are needed, and always through textContent, so that names stay text.
function makeSearchable(section) {
  const { names, numeric, columns } = JSON.parse(section.querySelector("script").textContent);
  const [input, count, body, more] = ["input", "output", "tbody", ".more"].map((s) => section.querySelector(s));
  const words = columns.filter((_, j) => !numeric[j]);
  const order = columns[0].map((_, i) => i);
  const searched = order.map((i) => words.map((column) => column[i]).join("\n").toLowerCase());
  let shown = PAGE;

  function show() {
    const terms = input.value.toLowerCase().split(/\s+/);
    const found = order.filter((i) => terms.every((term) => searched[i].includes(term)));
    body.replaceChildren();
    for (const i of found.slice(0, shown)) {
      const row = body.insertRow();
      columns.forEach((column, j) => {
        Object.assign(row.insertCell(), { textContent: column[i], className: numeric[j] ? "number" : "" });
      });
    }
    count.value = `${found.length.toLocaleString("en")} of ${order.length.toLocaleString("en")} rows`;
    more.hidden = found.length <= shown;
  }

  function sortBy(j, heading) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.children) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const keys = numeric[j] ? columns[j].map((cell) => (cell ? Number(cell) : sign * Infinity)) : columns[j];
    order.sort((a, b) => sign * ((keys[a] > keys[b]) - (keys[a] < keys[b])));
    show();
  }

  names.forEach((name, j) => {
    const heading = section.querySelector("thead tr").appendChild(document.createElement("th"));
    const button = heading.appendChild(document.createElement("button"));
    heading.className = numeric[j] ? "number" : "";
    button.textContent = name;
    button.addEventListener("click", () => sortBy(j, heading));
  });
  input.addEventListener("input", () => {
    shown = PAGE;
    show();
  });
  more.addEventListener("click", () => {
    shown *= 3;
    show();
  });
  show();
}

document.querySelectorAll(".searchable").forEach(makeSearchable);
