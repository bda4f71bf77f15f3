// Every page works without this. It adds live progress, and three keys.
"use strict";

const pause = 2000;

/** @param {HTMLElement} part */
async function refresh(part) {
  if (!document.hidden && !part.contains(document.activeElement)) {
    const response = await fetch(/** @type {string} */ (part.dataset.live)).catch(() => null);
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
  const source = /** @type {Element} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || source.closest("input, textarea, select")) {
    return;
  }
  const rows = [...document.querySelectorAll("[data-row]")];
  const here = rows.findIndex((row) => row === document.activeElement);
  const target = {
    "/": document.querySelector("input[type=search], #reason"),
    j: rows[here + 1],
    k: rows[here - 1],
  }[event.key];
  if (target) {
    event.preventDefault();
    /** @type {HTMLElement} */ (target).focus();
  }
});
