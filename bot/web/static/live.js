// Keeps a page that refreshes itself from getting in the reader's way. The pages work without it.
"use strict";

// As the server last sent it. The live markup differs once, say, a <details> has been opened.
const sent = new Map();
for (const region of document.querySelectorAll("[data-live]")) {
  sent.set(region.id, region.innerHTML);
}

function warn(text) {
  const note = document.getElementById("stale");
  if (note.textContent !== text) note.textContent = text;
}

function edited(control) {
  if (control.matches("option")) return control.selected !== control.defaultSelected;
  if (control.matches("[type=checkbox], [type=radio]")) return control.checked !== control.defaultChecked;
  return control.value !== control.defaultValue;
}

// The server marks with data-keep what it has handed back, which a plain fetch would not have.
function holdsTyping(region) {
  const controls = [...region.querySelectorAll("input, textarea, option")];
  return region.querySelector("[data-keep]") !== null || controls.some(edited);
}

// What the reader has unfolded and scrolled, by region, from just before a swap until just after.
const arranged = new Map();

function arrangement(region) {
  const folds = [...region.querySelectorAll("details[id]")].map(({ id, open }) => [id, { open }]);
  const scrolls = [...region.querySelectorAll("[data-scrolls]")]
    .filter(({ scrollTop, scrollLeft }) => scrollTop || scrollLeft)
    .map(({ id, scrollTop, scrollLeft }) => [id, { scrollTop, scrollLeft }]);
  // Folds come first, since what is folded away cannot be scrolled.
  return [...folds, ...scrolls];
}

document.addEventListener("htmx:beforeRequest", (event) => {
  if (document.hidden) event.preventDefault();
});

document.addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
  const { target, fragment } = detail;
  // Left alone, a region keeps its selected text, and a screen reader does not repeat it.
  detail.shouldSwap = sent.get(target.id) !== fragment.innerHTML && !holdsTyping(target);
  if (!detail.shouldSwap) return;
  sent.set(target.id, fragment.innerHTML);
  arranged.set(target.id, arrangement(target));
});

document.addEventListener("htmx:oobAfterSwap", ({ detail }) => {
  for (const [id, state] of arranged.get(detail.target.id) ?? []) {
    Object.assign(document.getElementById(id) ?? {}, state);
  }
  arranged.delete(detail.target.id);
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.xhr.status === 200) {
    warn("");
  } else if (detail.xhr.status === 401) {
    warn("You are signed out, so this page may be out of date. Reload it to sign in.");
  } else {
    warn("This page could not be refreshed, and may be out of date. Still trying.");
  }
});
