// The panels that are made of text: figures, tables and timelines.
import { gauge, html } from './dom.js';
import { axisItem, isQuantity, valueNode, valueText } from './values.js';

/** Text longer than this is set as prose, and may wrap. */
const LONGEST_TERM = 24;

/** A figure's least width, and what its padding and gap add to its value's, as in view.css. */
const NARROWEST_FIGURE = 128;
const AROUND_FIGURE = 40;

/** @type {(panel: Panel, rows: Row[]) => HTMLElement} */
export function drawFigures(panel, [row]) {
  const figures = panel.items.map(item => {
    const { length } = valueText(row[item.field], item);
    const size = length > LONGEST_TERM ? 'prose' : length > 13 || !isQuantity(item) ? 'long' : 'short';
    return html('div', { class: size }, html('dt', {}, item.label), html('dd', {}, valueNode(row, item)));
  });
  const list = html('dl', { class: 'figures' }, ...figures);
  // Six figures that do not fit in one line are split three and three, not five and one.
  const balance = (/** @type {number} */ width) => {
    const needs = [...list.querySelectorAll('bdi')].map(value => Math.max(Math.min(value.offsetWidth, 240) + AROUND_FIGURE, NARROWEST_FIGURE));
    const lines = Math.ceil(needs.length / Math.max(Math.floor(width / Math.max(...needs)), 1));
    const fitsOneLine = needs.reduce((sum, need) => sum + need) <= width + 10;
    list.style.setProperty('--share', fitsOneLine ? '0%' : `${100 / Math.ceil(needs.length / lines)}%`);
  };
  return html('div', {}, gauge(balance), list);
}

/** @type {(panel: Panel, rows: Row[]) => HTMLElement} */
export function drawTable({ title, items }, rows) {
  const kinds = items.map(item => {
    if (isQuantity(item)) return 'quantity';
    const longest = Math.max(...rows.map(row => valueText(row[item.field], item).length));
    return longest > 2 * LONGEST_TERM ? 'prose' : longest > LONGEST_TERM ? 'phrase' : 'term';
  });
  const head = html('tr', {}, ...items.map((item, i) => html('th', { scope: 'col', class: kinds[i] }, item.label)));
  const body = rows.map(row => html('tr', {}, ...items.map((item, i) => html('td', { class: kinds[i], 'data-label': item.label }, valueNode(row, item)))));
  const isWide = items.length > 3 || kinds.includes('prose') || kinds.includes('phrase');
  const table = html('table', { 'aria-label': title, class: isWide ? 'wide' : '' }, html('thead', {}, head), html('tbody', {}, ...body));
  return html('div', { class: 'scroll', tabindex: 0, role: 'group', 'aria-label': title }, table);
}

/** @type {(panel: Panel, rows: Row[]) => HTMLElement} */
export function drawTimeline(panel, rows) {
  const [headline, ...details] = panel.items;
  const detailsOf = (/** @type {Row} */ row) => details.filter(item => !item.optional || row[item.field] !== null);
  const events = rows.map(row =>
    html('li', {},
      html('span', { class: 'when' }, valueNode(row, axisItem(panel))),
      html('div', {},
        html('strong', {}, valueNode(row, headline)),
        html('dl', {}, ...detailsOf(row).map(item => html('div', {}, html('dt', {}, item.label), html('dd', {}, valueNode(row, item))))))));
  return html('ol', { class: 'timeline' }, ...events);
}
