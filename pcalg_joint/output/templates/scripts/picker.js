// A field that takes a variable's whole name, and suggests names as it is typed.

const MOST_SUGGESTIONS = 12;
const VARIABLES = WORDS.slice(0, RESULT.n_variables).map(visible);
const LOOSE_NAMES = VARIABLES.map((name) => name.trim().toLowerCase());

// The variable of that name, or -1. Case is forgiven only where that leaves no doubt.
function variableNamed(text) {
  const [exact, loose] = [VARIABLES.indexOf(text), text.trim().toLowerCase()];
  if (exact >= 0) return exact;
  return LOOSE_NAMES.indexOf(loose) === LOOSE_NAMES.lastIndexOf(loose) ? LOOSE_NAMES.indexOf(loose) : -1;
}

function suggestions(text) {
  const loose = text.trim().toLowerCase();
  const starting = VARIABLES.filter((_, i) => LOOSE_NAMES[i].startsWith(loose));
  const holding = VARIABLES.filter((_, i) => LOOSE_NAMES[i].indexOf(loose) > 0);
  return starting.concat(holding).slice(0, MOST_SUGGESTIONS);
}

function notMeasured(text) {
  const leftOut = RESULT.left_out.find((name) => name.toLowerCase() === text.trim().toLowerCase());
  if (leftOut) return `${leftOut} is in the data, but could not be used. \u201cHow the data were treated\u201d says why.`;
  const similar = suggestions(text).slice(0, 5);
  const hint = similar.length ? ` Similar names: ${similar.join(", ")}.` : "";
  return `\u201c${text}\u201d is not among the ${count(VARIABLES.length)} variables that were analysed.${hint}`;
}

function variableField(words, onText) {
  const list = byId("suggestions");
  const suggest = () => list.replaceChildren(...suggestions(input.value).map((value) => html("option", { value })));
  const input = html("input", {
    type: "search",
    list: list.id,
    placeholder: "its whole name",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    focus: suggest,
    input: () => (suggest(), onText(input.value)),
  });
  return html("label", {}, words, input);
}
