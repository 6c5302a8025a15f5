// A chart panel: its plots, a legend that reads out one category, and the same values as a table.
import { html, widthOf } from './dom.js';
import { drawTable } from './lists.js';
import { axisWidth, sidewaysPlot, uprightPlot } from './plots.js';
import { UNKNOWN, axisItem, isDate, plotted, valueText } from './values.js';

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

  let width = 0;
  const redraw = () => {
    if (plots.clientWidth === width) return;
    width = plots.clientWidth;
    if (width < 80) return;
    const left = Math.max(...groups.map(axisWidth));
    const isCrowded = (Math.max(...labels.map(widthOf)) + 10) * rows.length > width - left;
    if (!isLine && !isSequence && (isCrowded || rows.length <= 8)) {
      plots.removeAttribute('tabindex');
      plots.replaceChildren(...groups.map(group => sidewaysPlot(labels, group, width)));
      legend.replaceChildren(...legendOf(series));
    } else {
      plots.tabIndex = 0;
      const height = groups.length > 1 ? 140 : 210;
      plots.replaceChildren(...groups.map(group => uprightPlot(labels, group, { width, height, left, isLine })));
      choose(chosen);
    }
  };
  // What is watched has no height, so drawing does not set the observer off again.
  const gauge = html('div');
  new ResizeObserver(redraw).observe(gauge);

  const table = drawTable({ ...panel, items: [axisItem(panel), ...panel.items] }, rows);
  return html('div', {}, gauge, legend, plots, html('details', {}, html('summary', {}, 'Show as a table'), table));
}
