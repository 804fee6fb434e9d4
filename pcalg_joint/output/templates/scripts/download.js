// Saving a table's matching rows, or a picture as it stands.

// The same rule as for the files in the results folder: a spreadsheet must run nothing.
const LIVE = new RegExp(`^(?:${RESULT.live_text})`);
const quoted = (text) => `"${(LIVE.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;

function save(name, blob) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function downloadTable(file, columns, rows) {
  const cell = (column, value) => {
    if (value === null) return "";
    if (column.kind === "flag") return value ? "TRUE" : "FALSE";
    return holdsWords(column) ? quoted(WORDS[value]) : value;
  };
  const lines = rows.map((row) => columns.map((column) => cell(column, column.values[row])));
  save(file, new Blob([[columns.map(({ name }) => quoted(name)), ...lines].join("\n"), "\n"], { type: "text/csv" }));
}

// A figure's panels and key as one picture, each where it stands on the page.
function composed(figure) {
  const frame = figure.querySelector(".drawing").getBoundingClientRect();
  const parts = [...figure.querySelectorAll(".drawing svg")].map((part) => {
    const { x, y, width, height } = part.getBoundingClientRect();
    return filled(part.cloneNode(true), { x: x - frame.x + 8, y: y - frame.y + 8, width, height }, []);
  });
  const [width, height] = [frame.width, frame.height].map((size) => Math.ceil(size) + 16);
  const whole = picture(width, height, figure.dataset.name, svg("rect", { width, height, fill: "#fff" }), parts);
  return { width, height, text: new XMLSerializer().serializeToString(whole) };
}

function downloadSvg(figure) {
  save(`${figure.dataset.name}.svg`, new Blob([composed(figure).text], { type: "image/svg+xml" }));
}

async function downloadPng(figure) {
  const { width, height, text } = composed(figure);
  const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  // Browsers refuse a canvas with a side much above 16,000 pixels.
  const scale = Math.min(2, 16_000 / height);
  const canvas = html("canvas", { width: Math.ceil(scale * width), height: Math.ceil(scale * height) });
  canvas.getContext("2d").drawImage(image, 0, 0, scale * width, scale * height);
  canvas.toBlob((blob) => save(`${figure.dataset.name}.png`, blob));
}
