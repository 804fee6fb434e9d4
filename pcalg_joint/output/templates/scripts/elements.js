// Making elements. Text only ever enters as a text node, so a user's name can never become markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);
const button = (words, click, attributes = {}) => html("button", { type: "button", click, ...attributes }, words);

const count = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

function rounded(value, digits = 3) {
  if (value === null || value === undefined) return "";
  const size = Math.abs(value);
  if (size === Infinity) return value < 0 ? "\u2212\u221e" : "\u221e";
  let text = value.toPrecision(digits);
  if (size && (size < 1e-3 || size >= 1e9)) text = value.toExponential(digits - 1);
  else if (Number.isInteger(value) || size >= 10 ** (digits - 1)) text = count(Math.round(value));
  return text.replace(/^-/, "\u2212");
}

// Control characters have no glyph, so names that differ in one would look alike.
const visible = (name) => name.replace(/[\0-\x1f]/g, (c) => String.fromCharCode(0x2400 + c.charCodeAt(0)));
