// Every page works without this. It keeps a reason that is being typed through a reload, a lost connection and Back.
"use strict";

/** @param {string} text */
function squeezed(text) {
  return text.split(/\s+/).join(" ").trim();
}

/** @param {HTMLTextAreaElement} field */
function keepReason(field) {
  const key = `reason ${field.form?.action}`;
  const kept = sessionStorage.getItem(key) ?? "";
  const isRecorded = [...document.querySelectorAll("#history blockquote")].some((quote) => squeezed(quote.textContent ?? "") === squeezed(kept));
  if (field.value === "" && !isRecorded) {
    field.value = kept;
  }
  const save = () => sessionStorage.setItem(key, field.value);
  save();
  field.addEventListener("input", save);
}

for (const field of document.querySelectorAll("textarea")) {
  keepReason(field);
}

// What was decided together leaves no history on its page.
if (document.querySelector("#decided")) {
  sessionStorage.removeItem(`reason ${location.origin}/together/reject`);
}

document.querySelector("form.account")?.addEventListener("submit", () => sessionStorage.clear());

document.addEventListener("submit", (event) => {
  if (!event.submitter?.hidden) {
    /** @type {Element} */ (event.target).setAttribute("aria-busy", "true");
  }
});

// A page that comes back from the browser's cache must show the search that made its list.
addEventListener("pageshow", (event) => {
  for (const form of event.persisted ? document.forms : []) {
    form.removeAttribute("aria-busy");
    if (form.role === "search") {
      form.reset();
    }
  }
});
