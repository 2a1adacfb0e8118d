"use strict";

let shaded = [];

// Shades the article's characters from start to stop, and returns the first piece.
function shade(article, [start, stop], colour) {
  const pieces = [...article.children].filter(
    (piece) => start <= +piece.dataset.at && +piece.dataset.at < stop,
  );
  for (const piece of pieces) piece.style.background = colour;
  shaded.push(...pieces);
  return pieces[0];
}

// Unlike scrollIntoView, this never moves the page under the pointer.
function reveal(article, piece) {
  const top = piece.offsetTop - article.scrollTop;
  if (top < 0 || top + piece.offsetHeight > article.clientHeight) {
    article.scrollTop = piece.offsetTop - article.clientHeight / 3;
  }
}

document.addEventListener("mouseover", ({ target }) => {
  for (const piece of shaded) piece.style.background = "";
  shaded = [];
  const article = target.closest("section")?.querySelector(".article");
  const source = target.closest("mark")?.dataset.source;
  const attention = JSON.parse(target.dataset.attention ?? "[]");

  const copied = source && shade(article, JSON.parse(source), "#d9c2ff");
  const [strongest] = attention.map(([start, stop, weight]) =>
    shade(article, [start, stop], `rgb(255 60 60 / ${0.1 + 0.8 * weight})`),
  );
  if (strongest ?? copied) reveal(article, strongest ?? copied);
});
