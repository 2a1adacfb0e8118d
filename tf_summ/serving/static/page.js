"use strict";

const element = (id) => document.getElementById(id);
const health = fetch("health").then((answer) => answer.json());
let timer;
let latest = 0;

// Offsets count code points, where JavaScript's strings count UTF-16 units.
function markSources(text, copied) {
  const characters = Array.from(text);
  const part = (start, end) => characters.slice(start, end).join("");
  const nodes = [];
  let done = 0;
  for (const copy of [...copied].sort((a, b) => a.article_start - b.article_start)) {
    const start = Math.max(done, copy.article_start);
    if (start < copy.article_end) {
      const mark = document.createElement("mark");
      mark.textContent = part(start, copy.article_end);
      nodes.push(part(done, start), mark);
      done = copy.article_end;
    }
  }
  element("article").replaceChildren(...nodes, part(done));
}

function notes(row) {
  const found = row.flags.map((flag) => `Check “${flag.text}” (${flag.kind}).`);
  if (row.foreign) found.push("The model is for English, and this text is not.");
  if (row.cut_at !== null) found.push(`Only ${row.cut_at} characters were read.`);
  return found.join(" ");
}

async function summarize() {
  const number = ++latest;
  const text = element("text").value;
  const words = element("length").valueAsNumber;
  let row = { summary: "", copied: [] };
  let note;
  try {
    // A limit alone is a ceiling; the minimum makes the slider lengthen too.
    const least = (await health).extracts ? Math.round(0.7 * words) : null;
    const answer = await fetch("summarize", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ texts: [text], max_words: words, min_words: least }),
    });
    const body = await answer.json();
    if (answer.ok) [row] = body.summaries;
    note = answer.ok ? notes(row) : body.detail;
  } catch {
    note = "The server did not answer.";
  }
  if (number !== latest) return; // A later request has overtaken this one.
  element("summary").textContent = row.summary;
  element("note").textContent = note;
  markSources(row.article ?? text, row.copied);
}

function changed() {
  element("words").textContent = `up to ${element("length").value} words`;
  clearTimeout(timer);
  timer = setTimeout(summarize, 120);
}

element("text").addEventListener("input", changed);
element("length").addEventListener("input", changed);
changed();
