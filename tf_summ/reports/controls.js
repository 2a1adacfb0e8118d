// Sorts and filters the documents, by one system's scores and warnings.

const controls = document.getElementById("controls");
const { system, measure, order, least, most, warning, shown } = controls.elements;
const entries = [...document.querySelectorAll("main > section")].map((section) => ({
  section,
  summaries: JSON.parse(section.dataset.facts).map(([name, scores, warnings]) => ({
    name,
    warnings,
    measures: { ...scores, Warnings: warnings.length },
  })),
}));

function offer(select, texts) {
  for (const text of new Set(texts)) select.add(new Option(text, text));
}

function passes({ measures, warnings }) {
  const value = measures[measure.value];
  // An empty field is NaN, which no comparison holds for.
  if (value < least.valueAsNumber || value > most.valueAsNumber) return false;
  if (warning.value === "any") return warnings.length > 0;
  if (warning.value === "none") return warnings.length === 0;
  return !warning.value || warnings.includes(warning.value);
}

function arrange() {
  const chosen = ({ summaries }) => summaries.find(({ name }) => name === system.value);
  const value = (entry) => chosen(entry).measures[measure.value];
  const sorted = [...entries].sort((a, b) => order.value * (value(a) - value(b)));
  for (const entry of sorted) {
    entry.section.hidden = !passes(chosen(entry));
    entry.section.parentNode.append(entry.section);
  }
  const count = entries.filter(({ section }) => !section.hidden).length;
  shown.value = `${count} of ${entries.length} shown`;
}

const panels = entries.flatMap(({ summaries }) => summaries);
offer(system, panels.map(({ name }) => name));
offer(measure, panels.flatMap(({ measures }) => Object.keys(measures)));
offer(warning, panels.flatMap(({ warnings }) => warnings).sort());
const isPlain = measure.length < 2 && !panels.some(({ warnings }) => warnings.length);
controls.hidden = entries.length < 2 || isPlain;
controls.addEventListener("change", arrange);
controls.addEventListener("submit", (event) => event.preventDefault());
