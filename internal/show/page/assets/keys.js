// Every page works without this. It adds the keys that the page lists under "Keys". No single key decides anything.
"use strict";

/**
 * @param {string} selector
 * @param {ParentNode | null | undefined} within
 */
function pick(selector, within = document) {
  return /** @type {HTMLElement | null} */ (within?.querySelector(selector) ?? null);
}

/** @param {number} by */
function move(by) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-row]")]);
  const focused = document.activeElement;
  const here = rows.findIndex((row) => row === focused || row.closest("li, details")?.contains(focused));
  rows[here + by]?.focus();
}

/**
 * Chooses a decision, which Ctrl+Enter then sends.
 * @param {HTMLElement} button
 */
function arm(button) {
  pick(".armed")?.classList.remove("armed");
  button.classList.add("armed");
  button.closest("details")?.setAttribute("open", "");
  pick("label[for=reason]")?.setAttribute("data-armed", button.textContent ?? "");
  pick("#reason")?.focus();
}

/**
 * @param {string} key
 * @returns {(() => void) | undefined}
 */
function actionOf(key) {
  const row = document.activeElement?.closest("li");
  const target = [...document.querySelectorAll("[data-key]")].find((element) => element.getAttribute("data-key") === key);
  if (target instanceof HTMLElement) {
    return target.closest("#decide") ? () => arm(target) : () => target.click();
  }
  return new Map([
    ["j", () => move(1)],
    ["k", () => move(-1)],
    ["x", () => row && pick("input[type=checkbox]", row)?.click()],
    ["l", () => row && pick(".alike", row)?.click()],
    ["/", () => pick("input[type=search], #reason")?.focus()],
  ]).get(key);
}

document.addEventListener("keydown", (event) => {
  const field = /** @type {Element} */ (event.target).closest("input:not([type=checkbox]), textarea, select");
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    pick(".armed")?.click();
  } else if (event.key === "Escape" && field instanceof HTMLElement) {
    field.blur();
  } else if (!field && !event.ctrlKey && !event.metaKey && !event.altKey) {
    const act = actionOf(event.key);
    if (act) {
      event.preventDefault();
      act();
    }
  }
});
