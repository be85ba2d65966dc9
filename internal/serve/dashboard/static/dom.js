// Describes elements, and brings the page in line with a description. Elements are
// changed in place, so focus, selection and scroll survive a refresh. Strings only
// ever become text nodes and attribute values.

const svgTags = new Set(["svg", "path"]);
const described = new WeakMap();

// h describes an element. `key` identifies it among its siblings, `style` is an
// object, `on…` are handlers, `value` is what a field shows, and the rest are
// attributes. Children that are false, null or undefined are left out.
export function h(tag, props, ...children) {
  return { tag, props: props ?? {}, children };
}

export function render(parent, ...children) {
  const focused = document.activeElement;
  const heirs = parent.contains(focused) ? heirsOf(focused) : [];
  patchChildren(parent, children);
  // Moving an element takes its focus too.
  if (focused !== document.activeElement) heirs.find((heir) => heir?.isConnected)?.focus({ preventScroll: true });
}

// heirsOf lists who gets the focus if an element goes: the rest of its row, the rows
// after it, those before it, and last what surrounds them.
function heirsOf(element) {
  const row = element.closest("tr, li");
  const rows = row ? [...row.parentElement.children] : [];
  const at = rows.indexOf(row);
  const nearest = [...rows.slice(at), ...rows.slice(0, at).reverse()];
  return [element, ...nearest.map((each) => each.querySelector("a, button")), element.closest("section"), element.closest("main")];
}

// patchChildren leaves alone a node that no description made, such as a form's complaint.
function patchChildren(parent, children) {
  const wanted = new Map();
  children.flat(Infinity).forEach((child, index) => {
    if (child === false || child == null) return;
    const key = child.props?.key === undefined ? `${index}` : `=${child.props.key}`;
    let identity = `${child.tag} ${key}`;
    // A finished application may share its ID with a live one.
    while (wanted.has(identity)) identity += "'";
    wanted.set(identity, child);
  });

  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const identity = described.get(node)?.identity;
    if (wanted.has(identity)) kept.set(identity, node);
    else if (identity !== undefined) node.remove();
  }

  let next = parent.firstChild;
  for (const [identity, child] of wanted) {
    const node = kept.get(identity) ?? create(child.tag);
    if (child.tag) {
      patchProps(node, described.get(node)?.props ?? {}, child.props);
      patchChildren(node, child.children);
      if (child.props.value !== undefined && node.value !== child.props.value) node.value = child.props.value;
    } else if (node.data !== String(child)) {
      node.data = child;
    }
    described.set(node, { identity, props: child.props });
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function create(tag) {
  if (!tag) return document.createTextNode("");
  return svgTags.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

function patchProps(element, before, after) {
  for (const name of Object.keys({ ...before, ...after })) {
    const value = after[name];
    if (name === "key" || value === before[name]) continue;
    if (name === "style") for (const property in { ...before.style, ...value }) element.style.setProperty(property, value?.[property] ?? "");
    else if (name.startsWith("on")) element[name] = value;
    else if (value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}
