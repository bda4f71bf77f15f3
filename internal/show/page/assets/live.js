// Every page works without this. It adds live progress, and three keys.
"use strict";

const pause = 2000;

async function refresh(part) {
  if (!document.hidden && !part.contains(document.activeElement)) {
    const response = await fetch(part.dataset.live).catch(() => null);
    const fresh = response?.ok ? await response.text().catch(() => null) : null;
    part.classList.toggle("stale", fresh === null);
    if (fresh !== null) {
      part.innerHTML = fresh;
    }
  }
  setTimeout(refresh, pause, part);
}

for (const part of document.querySelectorAll("[data-live]")) {
  setTimeout(refresh, pause, part);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) {
    return;
  }
  const rows = [...document.querySelectorAll("[data-row]")];
  const here = rows.indexOf(document.activeElement);
  const target = {
    "/": document.querySelector("input[type=search], #reason"),
    j: rows[here + 1],
    k: rows[here - 1],
  }[event.key];
  if (target) {
    event.preventDefault();
    target.focus();
  }
});
