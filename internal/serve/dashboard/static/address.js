// The address is the page's whole state: view, open item, filters, order and page. It is
// all in the query, so it works under any prefix that a proxy gives the core.

// address returns the parameters that are in force.
export const address = () => Object.fromEntries(new URLSearchParams(location.search));

export function hrefOf(parameters) {
  return `?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`.replaceAll("%2C", ",").replaceAll("%2F", "/");
}

// to is the address of a view of the same partition.
export function to(view, parameters) {
  const { rm, partition } = address();
  return hrefOf({ view, ...parameters, rm, partition });
}

// changed is this address with other parameters. A list then starts at its first page.
export const changed = (parameters) => hrefOf({ ...address(), offset: "", ...parameters });

// go adds an entry to the history. With `typing`, a run of keystrokes makes only one.
export function go(href, { typing = false } = {}) {
  const replaces = href === (location.search || "?") || (typing && history.state?.typing);
  history[replaces ? "replaceState" : "pushState"]({ typing }, "", href);
  dispatchEvent(new CustomEvent("moved", { detail: { typing } }));
}

// follow calls back whenever the address changes, and keeps links from loading the page anew.
export function follow(moved) {
  addEventListener("moved", (event) => moved(event.detail));
  addEventListener("popstate", () => moved({ back: true }));
  addEventListener("click", (event) => {
    const href = event.target.closest("a")?.getAttribute("href");
    if (!href?.startsWith("?") || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(href);
  });
}
