// Builds elements. Text only ever enters as a text node, so no record can become markup.

/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** @type {(label: string, onClick: () => void) => HTMLElement} */
export function button(label, onClick) {
  const element = html('button', { type: 'button' }, label);
  element.addEventListener('click', onClick);
  return element;
}

/** An empty element that calls `onWidth` whenever its place gets another width. It has no height,
 * so what is then drawn beside it does not set it off again.
 * @type {(onWidth: (width: number) => void) => HTMLElement} */
export function gauge(onWidth) {
  const element = html('div');
  new ResizeObserver(() => element.clientWidth > 0 && onWidth(element.clientWidth)).observe(element);
  return element;
}

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement('canvas').getContext('2d'));

/** The width of a chart's label, in pixels. @param {string} text */
export function widthOf(text) {
  ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

/** A chart's label, cut to `room` pixels. It keeps its whole text as a title.
 * @type {(text: string, room: number, attributes: Attributes) => SVGElement} */
export function fittedLabel(text, room, attributes) {
  if (widthOf(text) <= room) return svg('text', attributes, text);
  const letters = [...text].slice(0, Math.ceil(room / 3));
  while (letters.length > 1 && widthOf(`${letters.join('')}…`) > room) letters.pop();
  return svg('text', attributes, `${letters.join('').trimEnd()}…`, svg('title', {}, text));
}
