// A chart panel: its plots, a legend that reads out one category, and the same values as a table.
import { gauge, html } from './dom.js';
import { drawTable } from './lists.js';
import { axisWidth, sidewaysPlot, uprightPlot } from './plots.js';
import { UNKNOWN, axisItem, dateText, isDate, plotted, valueText } from './values.js';

/** With more names than this a chart uses columns, since a list of bars would be too long. */
const MOST_SIDEWAYS = 40;

/** Series of different units cannot share an axis, so each unit gets a plot. @param {Series[]} series */
function byUnit(series) {
  const unit = (/** @type {Series} */ { item }) => `${item.format} ${item.currency}`;
  return [...new Set(series.map(unit))].map(name => series.filter(one => unit(one) === name));
}

/** @type {(series: Series[], index?: number) => HTMLElement[]} */
const legendOf = (series, index) =>
  series.map(({ item, colour, texts }) =>
    html('span', { class: `key series-${colour}` }, item.label,
      index !== undefined && html('b', texts[index] === UNKNOWN ? { class: 'unknown' } : {}, texts[index])));

/** If the dates are within a year of each other, the axis leaves the year to the legend. @param {unknown[]} values */
function shortDates(values) {
  const times = values.map(value => (isDate(value) ? Date.parse(String(value).slice(0, 10)) : NaN));
  return Math.max(...times) - Math.min(...times) < 365 * 86_400_000 ? values.map(value => dateText(String(value), false)) : undefined;
}

/** @type {(panel: Panel, rows: Row[]) => HTMLElement} */
export function drawChart(panel, rows) {
  const labels = rows.map(row => valueText(row[panel.x], axisItem(panel)));
  const isSequence = rows.every(({ [panel.x]: x }) => x === null || isDate(x) || plotted(x) !== null);
  const isLine = panel.style === 'line';
  const series = panel.items.map((item, colour) => ({
    item,
    colour,
    values: rows.map(row => plotted(row[item.field])),
    texts: rows.map(row => valueText(row[item.field], item)),
  }));
  const groups = byUnit(series);
  const legend = html('p', { class: 'legend', 'aria-live': 'polite' });
  const plots = html('div', { class: 'plots', role: 'group', 'aria-roledescription': 'chart', 'aria-label': panel.title });

  let chosen = isSequence ? rows.length - 1 : 0;
  const choose = (/** @type {number} */ index) => {
    chosen = Math.min(Math.max(index, 0), rows.length - 1);
    legend.replaceChildren(html('bdi', { class: 'category' }, labels[chosen]), ...legendOf(series, chosen));
    for (const band of plots.querySelectorAll('.band')) band.classList.toggle('chosen', band.getAttribute('data-index') === String(chosen));
  };
  plots.addEventListener('pointerover', ({ target }) => {
    const index = target instanceof Element && target.getAttribute('data-index');
    if (index) choose(Number(index));
  });
  plots.addEventListener('keydown', event => {
    const index = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: rows.length }[event.key];
    if (index === undefined) return;
    event.preventDefault();
    choose(index);
  });

  const isSideways = !isLine && !isSequence && rows.length <= MOST_SIDEWAYS;
  const marks = shortDates(rows.map(row => row[panel.x])) ?? labels;
  const redraw = (/** @type {number} */ room) => {
    const width = Math.max(room, 160);
    if (isSideways) return plots.replaceChildren(...groups.map(group => sidewaysPlot(labels, group, width)));
    const frame = { width, height: groups.length > 1 ? 150 : 210, left: Math.max(...groups.map(axisWidth)), isLine };
    plots.replaceChildren(...groups.map(group => uprightPlot(marks, group, frame)));
    choose(chosen);
  };
  if (isSideways) legend.append(...legendOf(series));
  else plots.tabIndex = 0;

  const table = drawTable({ ...panel, items: [axisItem(panel), ...panel.items] }, rows);
  return html('div', {}, gauge(redraw), legend, plots, html('details', {}, html('summary', {}, 'Show as a table'), table));
}
