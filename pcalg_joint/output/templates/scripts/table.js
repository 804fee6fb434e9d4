// A table to filter, sort and page through. Only the rows in view are elements, so its length costs nothing.

const PAGE = 15;

class Table {
  constructor(holder) {
    this.holder = holder;
    this.file = holder.dataset.file;
    ({ columns: this.columns, total: this.total } = RESULT.tables[this.file]);
    // The leading names say what a row is about, so they stay in view.
    this.nPinned = this.columns[1]?.name === "target" ? 2 : 1;
    this.order = [...this.columns[0].values.keys()];
    this.filters = [];
    this.status = html("output");
    this.body = html("tbody");
    this.headings = this.columns.map((column) => headingOf(column, () => this.sortBy(column)));
    this.previous = button("Previous", () => this.show(this.first - PAGE));
    this.next = button("Next", () => this.show(this.first + PAGE));
    const download = button("Download CSV", () => downloadTable(this.file, this.columns, this.rows), { class: "download" });
    this.frame = html("div", { class: "scroll", tabindex: 0 }, html("table", {}, html("thead", {}, html("tr", {}, this.headings)), this.body));
    // Phones and some desktops hide their scroll bars.
    this.hint = html("p", { class: "about on-screen" }, "Scroll sideways for more columns \u2192");
    holder.append(
      html("div", { class: "controls" }, this.order.length > 1 && [this.variableFilter(), ...this.choiceFilters()]),
      this.hint,
      this.frame,
      html("div", { class: "controls" }, this.previous, this.next, this.status, download),
    );
    const likeliest = this.file === "edges.csv" && columnOf(this.file, "probability");
    if (likeliest) this.sortBy(likeliest);
    else this.refresh();
  }

  variableFilter() {
    const filter = { columns: this.columns.filter((column) => column.kind === "variable") };
    if (!filter.columns.length) return null;
    this.filters.push(filter);
    return variableField("Variable", (text) => {
      this.typed = text;
      filter.word = text ? variableNamed(text) : undefined;
      this.refresh();
    });
  }

  choiceFilters() {
    const groups = this.columns.filter((column) => column.kind === "group");
    const choices = this.columns.filter((column) => column.kind === "choice").map((column) => [column]);
    return [groups, ...choices].map((columns) => {
      const [filter, words] = [{ columns }, distinctWords(columns)];
      if (words.length < 2) return null;
      this.filters.push(filter);
      words.sort((a, b) => inNameOrder(WORDS[a], WORDS[b]));
      const change = ({ target }) => {
        filter.word = words[target.selectedIndex - 1];
        this.refresh();
      };
      const options = ["all", ...words.map(nameOf)].map((text) => html("option", {}, text));
      return html("label", {}, columns[0].name, html("select", { change, name: columns[0].name }, options));
    });
  }

  sortBy(column) {
    this.isAscending = column === this.sorted ? !this.isAscending : startsAscending(column);
    this.sorted = column;
    this.order = sortedRows(column, this.isAscending);
    this.headings.forEach((heading, j) => {
      heading.ariaSort = this.columns[j] === column ? (this.isAscending ? "ascending" : "descending") : null;
    });
    this.refresh();
  }

  refresh() {
    this.rows = matching(this.order, this.filters);
    this.show(0);
  }

  show(first) {
    const rows = this.rows.slice(first, first + PAGE);
    this.first = first;
    this.body.replaceChildren(...rows.map((row) => this.rowElement(row)));
    this.previous.disabled = first === 0;
    this.next.disabled = first + PAGE >= this.rows.length;
    this.previous.hidden = this.next.hidden = this.rows.length <= PAGE;
    this.status.value = this.describe(first, rows.length);
    this.pin();
  }

  describe(first, nShown) {
    const [nMatching, nHeld] = [this.rows.length, this.order.length];
    const cut = nHeld < this.total ? ` This page holds the first ${count(nHeld)} of the ${count(this.total)} rows of ${this.file}.` : "";
    const variable = this.typed ? variableNamed(this.typed) : undefined;
    if (variable < 0) return notMeasured(this.typed);
    if (!nMatching) return (this.typed ? `${nameOf(variable)} was measured, and has no such row.` : "No rows.") + cut;
    const range = nShown < nMatching ? `Rows ${count(first + 1)} to ${count(first + nShown)} of ${count(nMatching)}` : counted(nShown, "row");
    return `${range}${nMatching < nHeld ? `, filtered from ${count(nHeld)}` : ""}.${cut}`;
  }

  rowElement(row) {
    const { source, target, verdict } = rowOf(this.file, row);
    const pair = PAIRS.get(pairKey(source, target));
    const cells = this.columns.map((column) => {
      const [value, text] = [column.values[row], cellText(column, row)];
      const isVariable = column.kind === "variable" && value !== null && value < RESULT.n_variables;
      const content = isVariable ? button(text, () => chooseVariable(value, pair), { class: "name" }) : html("span", {}, text);
      return html("td", { class: column.kind, style: column.kind === "share" ? `--share: ${value ?? 0}` : null }, content);
    });
    return html("tr", { class: WORDS[verdict] === "differs" ? "differs" : null }, cells);
  }

  pin() {
    this.hint.hidden = this.frame.scrollWidth <= this.frame.clientWidth;
    const lefts = [0, this.headings[0].getBoundingClientRect().width].slice(0, this.nPinned);
    for (const row of [this.headings[0].parentNode, ...this.body.rows]) {
      lefts.forEach((left, j) => {
        row.cells[j].classList.add("pinned");
        row.cells[j].style.left = `${left}px`;
      });
    }
  }
}

function headingOf(column, sort) {
  const name = visible(column.name).replace(/_(?=.{4})/g, "_\u200b");
  return html("th", { class: column.kind, scope: "col" }, sort ? button(name, sort) : name, html("small", {}, column.meaning));
}
