// Builds elements and brings the page up to date with them. A string only ever becomes a text node.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Props */

const handlers = /** @type {const} */ (["onclick", "onchange", "oninput", "onkeydown"]);

/**
 * @param {string} selector a tag with its classes, such as "div.card.wide"
 * @param {Props} [props] attributes; style; the handlers; and key, which tells siblings apart
 * @param {...(Child | Child[])} children
 */
export function h(selector, props = {}, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (name === "style") element.style.cssText = String(value); // the policy refuses the attribute
    else if (value !== undefined && value !== false) element.setAttribute(name === "key" ? "data-key" : name, String(value));
  }
  element.append(...nodes(children.flat()));
  return element;
}

/** @type {WeakMap<Element, () => Child[]>} */
const builders = new WeakMap();

/**
 * Returns an element whose content, which may be large, is built again only when its version has changed.
 * @param {string} selector @param {string | number} version @param {() => Child[]} build
 */
export function versioned(selector, version, build) {
  const element = h(selector, { "data-version": version });
  builders.set(element, build);
  return element;
}

/** Gives content to the versioned elements in a node that is new to the page. @param {Node} node */
function build(node) {
  if (!(node instanceof Element)) return;
  for (const element of [node, ...node.querySelectorAll("[data-version]")]) element.append(...nodes(builders.get(element)?.() ?? []));
}

/** @param {Child[]} children */
const nodes = (children) => children.flatMap((child) => (!child ? [] : typeof child === "string" ? new Text(child) : child));

/** @param {Node} node */
const identity = (node) => (node instanceof HTMLElement ? `${node.tagName} ${node.dataset.key ?? ""}` : "text");

/**
 * Makes children the content of parent. What is already there stays, and with it focus, selection and scroll.
 * @param {Element} parent @param {...(Child | Child[])} children
 */
export function patch(parent, ...children) {
  const present = Map.groupBy(parent.childNodes, identity);
  const pairs = nodes(children.flat()).map((wanted) => ({ wanted, kept: present.get(identity(wanted))?.shift() }));
  for (const unwanted of [...present.values()].flat()) unwanted.remove();

  const focused = document.activeElement;
  let place = parent.firstChild;
  for (const { wanted, kept } of pairs) {
    if (kept) update(kept, wanted);
    else build(wanted);
    if (kept && kept === place) place = kept.nextSibling;
    else parent.insertBefore(kept ?? wanted, place);
  }
  if (focused !== document.activeElement && focused instanceof HTMLElement) focused.focus({ preventScroll: true }); // it was moved
}

/** @param {Node} kept @param {Node} wanted */
function update(kept, wanted) {
  if (kept === wanted) return;
  if (!(kept instanceof HTMLElement && wanted instanceof HTMLElement)) {
    if (kept.textContent !== wanted.textContent) kept.textContent = wanted.textContent;
    return;
  }
  const builder = builders.get(wanted);
  if (builder && kept.dataset.version === wanted.dataset.version) return;
  for (const name of new Set([...kept.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === kept.getAttribute(name)) continue; // whether details are open is up to the reader
    if (name === "style") kept.style.cssText = wanted.style.cssText;
    else if (value === null) kept.removeAttribute(name);
    else kept.setAttribute(name, value);
  }
  for (const name of handlers) Object.assign(kept, { [name]: wanted[name] });
  patch(kept, builder?.() ?? [...wanted.childNodes]);
}

/**
 * Returns an element of index.html.
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id @param {new () => T} [type]
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {T} */ (element);
}
