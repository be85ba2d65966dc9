// Keeps the page still under the reader's eye. While the address stays the same a panel may
// grow but never shrinks, so what is below it does not bob as rows come and go.

const panels = () => [...document.querySelectorAll("main :is(section, #totals, .chips)")];

export function holdHeights() {
  const heights = panels().map((panel) => [panel, panel.getBoundingClientRect().height]);
  for (const [panel, height] of heights) panel.style.minHeight = `${height}px`;
}

export function releaseHeights() {
  for (const panel of panels()) panel.style.minHeight = "";
}

addEventListener("resize", releaseHeights);
