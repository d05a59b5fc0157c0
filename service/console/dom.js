// Building elements. A string always becomes a text node, so no data is ever read as markup.

/** An attribute whose value is a function is a listener: `{ click: () => … }`. */
export function el(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label, click, attributes = {}) {
  return el("button", { type: "button", click, ...attributes }, label);
}

export function heading(...children) {
  return el("h1", { tabindex: -1 }, ...children);
}

/** Replace the children. Those that are null, false or empty are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.filter(Boolean));
}

/** Writing the same text again would drop a selection, and make a screen reader repeat it. */
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Unlike `disabled`, this leaves the focus on the button. Its listener must ask `enabled`. */
export function enable(node, on) {
  node.setAttribute("aria-disabled", !on);
}

export function enabled(node) {
  return node.getAttribute("aria-disabled") !== "true";
}

/**
 * A function that shows a list in `parent`, and keeps the nodes of the items that stay.
 * `make(item)` gives `{ node, update }`; `update(item)` is optional.
 */
export function keyed(parent, keyOf, make) {
  let parts = new Map();
  return (items) => {
    const focused = document.activeElement;
    const next = new Map(items.map((item) => [keyOf(item), parts.get(keyOf(item)) ?? make(item)]));
    for (const [key, { node }] of parts) if (!next.has(key)) node.remove();
    parts = next;
    items.forEach((item, place) => {
      const { node, update } = parts.get(keyOf(item));
      update?.(item);
      if (parent.children[place] !== node)
        parent.insertBefore(node, parent.children[place] ?? null);
    });
    if (focused !== document.activeElement) focused?.focus({ preventScroll: true });
  };
}

function dress(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value === true) node.setAttribute(name, "");
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  fill(node, ...children);
  return node;
}
