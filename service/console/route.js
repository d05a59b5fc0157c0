// The place in the console. It is all in the fragment, which no server or proxy sees.

export function current() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { ...Object.fromEntries(new URLSearchParams(query)), page };
}

export function href({ page, ...settings }) {
  const given = Object.entries(settings).filter(([, value]) => value != null && value !== "");
  return `#/${page}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

/** Open a page, or open the present one afresh. */
export function go(route) {
  if (location.hash === href(route)) dispatchEvent(new Event("hashchange"));
  else location.hash = href(route);
}

/** Record a change within a page, so that reloading or going back restores it. */
export function note(changes, state = history.state) {
  history.replaceState(state, "", href({ ...current(), ...changes }));
}
