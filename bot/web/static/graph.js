// Opens a graph that is larger than its frame where the run is now, or else at its start.
"use strict";

{
  const frame = document.getElementById("graph");
  const node = frame && ([...frame.querySelectorAll(".node.open")].pop() ?? frame.querySelector(".node"));
  if (node) {
    const inner = node.getBoundingClientRect();
    const outer = frame.getBoundingClientRect();
    frame.scrollLeft += inner.x + inner.width / 2 - (outer.x + outer.width / 2);
    if (inner.bottom > outer.bottom) frame.scrollTop += inner.y - (outer.y + outer.height / 2);
  }
}
