// Brings the page up to date in place, so that focus, typed text and scrolling all survive.

/** Make `parent`'s children like `model`'s. Returns the elements with an id that are new. */
export function patch(parent, model, added = []) {
  const wanted = [...model.childNodes].filter(matters);
  const ids = new Set(wanted.map((node) => node.id));
  for (const node of [...parent.childNodes]) {
    if (!matters(node) || (node.id && !ids.has(node.id))) node.remove();
  }

  let next = parent.firstChild;
  for (const node of wanted) {
    let match = next;
    while (match && !alike(match, node)) match = match.nextSibling;
    if (!match) {
      parent.insertBefore(node, next);
      if (node.id) added.push(node);
      continue;
    }
    // The page never reorders, and moving a node would blur it, so what lies between has gone.
    removeRange(next, match);
    update(match, node, added);
    next = match.nextSibling;
  }
  removeRange(next, null);
  return added;
}

// Between blocks, the templates' indentation would only match the wrong nodes with each other.
function matters(node) {
  const blank = node.nodeType === Node.TEXT_NODE && !node.data.trim();
  return !blank || node.parentElement?.closest(".text, button, p") != null;
}

function alike(a, b) {
  return a.nodeName === b.nodeName && a.id === b.id;
}

function update(node, model, added) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== model.data) node.data = model.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  patch(node, model, added);
}

function removeRange(from, until) {
  while (from !== until) {
    const gone = from;
    from = from.nextSibling;
    gone.remove();
  }
}
