// The panels that are made of text: figures, tables and timelines.
import { html } from './dom.js';
import { axisItem, isQuantity, valueNode, valueText } from './values.js';

/** Text longer than this is set as prose, and may wrap. */
const LONGEST_TERM = 24;

/** @type {(panel: Panel, rows: Row[]) => HTMLElement} */
export function drawFigures(panel, [row]) {
  const figures = panel.items.map(item => {
    const { length } = valueText(row[item.field], item);
    const size = length > LONGEST_TERM ? 'prose' : length > 13 || !isQuantity(item) ? 'long' : 'short';
    return html('div', { class: size }, html('dt', {}, item.label), html('dd', {}, valueNode(row, item)));
  });
  return html('dl', { class: 'figures' }, ...figures);
}

/** @type {(panel: Panel, rows: Row[]) => HTMLElement} */
export function drawTable({ title, items }, rows) {
  const kinds = items.map(item => {
    if (isQuantity(item)) return 'quantity';
    const longest = Math.max(...rows.map(row => valueText(row[item.field], item).length));
    return longest > 2 * LONGEST_TERM ? 'prose' : longest > LONGEST_TERM ? 'phrase' : 'term';
  });
  const head = html('tr', {}, ...items.map((item, i) => html('th', { scope: 'col', class: kinds[i] }, item.label)));
  const body = rows.map(row => html('tr', {}, ...items.map((item, i) => html('td', { class: kinds[i] }, valueNode(row, item)))));
  const table = html('table', { 'aria-label': title }, html('thead', {}, head), html('tbody', {}, ...body));
  return html('div', { class: 'scroll', tabindex: 0, role: 'group', 'aria-label': title }, table);
}

/** @type {(panel: Panel, rows: Row[]) => HTMLElement} */
export function drawTimeline(panel, rows) {
  const [headline, ...details] = panel.items;
  const events = rows.map(row =>
    html('li', {},
      html('span', { class: 'when' }, valueNode(row, axisItem(panel))),
      html('div', {},
        html('strong', {}, valueNode(row, headline)),
        html('dl', {}, ...details.map(item => html('div', {}, html('dt', {}, item.label), html('dd', {}, valueNode(row, item))))))));
  return html('ol', { class: 'timeline' }, ...events);
}
