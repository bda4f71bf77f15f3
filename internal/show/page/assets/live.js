// Every page works without this. It keeps progress fresh, and fetches a file's lines when they are asked for.
"use strict";

const pause = 2000;

/** @param {string} address */
async function fetchPart(address) {
  const response = await fetch(address).catch(() => null);
  return response?.ok ? response.text().catch(() => null) : null;
}

/** @param {HTMLElement} part */
async function refresh(part) {
  if (!document.hidden && !part.contains(document.activeElement)) {
    const fresh = await fetchPart(/** @type {string} */ (part.dataset.live));
    part.classList.toggle("stale", fresh === null);
    if (fresh !== null) {
      part.innerHTML = fresh;
    }
  }
  if (!part.hasAttribute("data-until-done") || part.querySelector("[data-pending]")) {
    setTimeout(refresh, pause, part);
  }
}

for (const part of document.querySelectorAll("[data-live]")) {
  setTimeout(refresh, pause, part);
}

/**
 * Puts the lines that a link leads to in its place. If that fails it becomes an ordinary link, whose page says why.
 * @param {HTMLAnchorElement} link
 */
async function expand(link) {
  if (link.classList.contains("stale")) {
    return;
  }
  link.classList.add("stale");
  const lines = await fetchPart(`${link.href}?side=${link.dataset.more}`);
  if (lines === null) {
    link.classList.remove("stale");
    link.removeAttribute("data-more");
    return;
  }
  const hadFocus = link === document.activeElement;
  const file = link.closest("details");
  link.outerHTML = lines;
  if (hadFocus) {
    const next = file?.querySelector(`[data-more="${link.dataset.more}"]`) ?? file?.querySelector("summary");
    /** @type {HTMLElement | undefined} */ (next)?.focus({ preventScroll: true });
  }
}

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a[data-more]");
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    expand(/** @type {HTMLAnchorElement} */ (link));
  }
});

document.addEventListener("toggle", (event) => {
  const link = /** @type {Element} */ (event.target).querySelector(':scope[open] > a[data-more="both"]');
  if (link) {
    expand(/** @type {HTMLAnchorElement} */ (link));
  }
}, true);
