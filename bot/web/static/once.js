// A double click would send a form twice, and the page would then show the second one's refusal.
"use strict";

const REPEAT_WITHIN_MS = 2000;
const lastSent = new WeakMap();

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (event.timeStamp - (lastSent.get(form) ?? -Infinity) < REPEAT_WITHIN_MS) {
    event.preventDefault();
  } else {
    lastSent.set(form, event.timeStamp);
  }
});

// A page that answers a form directly gives its own address, so that reloading it sends nothing.
const answered = document.querySelector("[data-reload-at]");
if (answered) history.replaceState(null, "", answered.dataset.reloadAt);
