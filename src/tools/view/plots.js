// The geometry of charts. Each is drawn at its real width, so that text keeps its size.
import { fittedLabel, svg, widthOf } from './dom.js';
import { tickText } from './values.js';

/** Round numbers that span the values and zero. @param {Series[]} series */
function ticksFor(series) {
  const values = series.flatMap(one => one.values).filter(value => value !== null);
  const least = Math.min(0, ...values);
  const most = Math.max(0, ...values) || (least < 0 ? 0 : 1);
  const rough = Math.max(most / 5 - least / 5, values.every(Number.isInteger) ? 1 : 1e-300);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, power >= 10 ? 2.5 : 5, 5].find(factor => factor * power >= rough) ?? 10);
  const first = Math.floor(least / step);
  return Array.from({ length: Math.ceil(most / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** @type {(least: number, most: number, from: number, to: number) => (value: number) => number} */
const scaleOf = (least, most, from, to) => value => from + ((value - least) / (most - least || 1)) * (to - from);

/** Lines break at a gap. A point with no neighbour has only its dot to show it.
 * @type {(one: Series, x: (index: number) => number, y: (value: number) => number, isAlone: boolean) => SVGElement} */
function lineOf({ values, colour }, x, y, isAlone) {
  /** @type {[number, number][][]} */
  const runs = [[]];
  values.forEach((value, i) => (value === null ? runs.push([]) : runs[runs.length - 1].push([x(i), y(value)])));
  const marks = runs.flatMap(run => {
    const dots = run.length === 1 || values.length <= 40 ? run.map(([cx, cy]) => svg('circle', { cx, cy, r: run.length === 1 ? 4 : 3 })) : [];
    if (run.length < 2) return dots;
    const area = `${run[0][0]},${y(0)} ${run.join(' ')} ${run[run.length - 1][0]},${y(0)}`;
    return [isAlone && svg('polygon', { points: area }), svg('polyline', { points: run.join(' ') }), ...dots];
  });
  return svg('g', { class: `series-${colour}` }, ...marks);
}

/** The width of the widest number on the axis. @param {Series[]} series */
export const axisWidth = series => Math.max(...ticksFor(series).map(tick => widthOf(tickText(tick, series[0].item)))) + 10;

/**
 * Columns or lines, with the categories along the bottom. Each has a `.band` for the pointer.
 * @param {string[]} labels
 * @param {Series[]} series
 * @param {{width: number, height: number, left: number, isLine: boolean}} frame
 */
export function uprightPlot(labels, series, { width, height, left, isLine }) {
  const [top, bottom] = [8, height - 24];
  const ticks = ticksFor(series);
  const y = scaleOf(ticks[0], ticks[ticks.length - 1], bottom, top);
  const band = (width - left) / labels.length;
  const x = (/** @type {number} */ index) => left + band * (index + 0.5);

  const bands = labels.map((_, i) => svg('rect', { class: 'band', 'data-index': i, x: left + band * i, y: 0, width: band, height: bottom, rx: 4 }));
  const grid = ticks.flatMap(tick => [
    svg('line', { class: tick === 0 ? 'zero' : 'grid', x1: left, x2: width, y1: y(tick), y2: y(tick) }),
    svg('text', { x: left - 8, y: y(tick) + 4, 'text-anchor': 'end' }, tickText(tick, series[0].item)),
  ]);

  const widest = Math.min(Math.max(...labels.map(widthOf)) + 1, 120);
  // The last label is moved in from the edge, so it needs a wider gap.
  const gap = 10 + Math.max(widest - band, 0) / 2;
  const every = Math.ceil((widest + gap) / band);
  const names = labels.flatMap((label, i) => {
    const room = every * band - gap;
    const half = Math.min(widthOf(label), room) / 2;
    const place = Math.min(x(i), width - half);
    // Labels are counted back from the last, which readers most want to see.
    if ((labels.length - 1 - i) % every !== 0 || place < half) return [];
    return fittedLabel(label, room, { x: place, y: height - 5, 'text-anchor': 'middle' });
  });

  const thickness = Math.min((band * 0.72) / series.length, 48);
  const marks = series.map((one, place) => {
    if (isLine) return lineOf(one, x, y, series.length === 1);
    const bars = one.values.map((value, i) => {
      const start = x(i) + thickness * (place - series.length / 2);
      if (value === null) return svg('text', { class: 'gap', x: start + thickness / 2, y: Math.max(y(0) - 4, 12), 'text-anchor': 'middle' }, '?');
      const size = Math.max(Math.abs(y(value) - y(0)), value === 0 ? 0 : 1);
      return svg('rect', { class: 'bar', x: start + thickness * 0.04, y: value < 0 ? y(0) : y(0) - size, width: thickness * 0.92, height: size, rx: Math.min(3, thickness / 4) });
    });
    return svg('g', { class: `series-${one.colour}` }, ...bars);
  });
  return svg('svg', { width, height, 'aria-hidden': 'true' }, ...bands, ...grid, ...marks, ...names);
}

/** Bars on their side, each with its value. Names stand beside them, or above them if they are long.
 * @type {(labels: string[], series: Series[], width: number) => SVGElement} */
export function sidewaysPlot(labels, series, width) {
  const widest = Math.max(...labels.map(widthOf)) + 12;
  const isAbove = widest > width * 0.42;
  const [left, headroom] = isAbove ? [1, 17] : [widest, 0];
  const thickness = series.length === 1 && !isAbove ? 20 : 15;
  const band = headroom + thickness * series.length + 10;
  const right = width - Math.min(Math.max(...series.flatMap(one => one.texts).map(widthOf)) + 10, width * 0.35);
  const values = series.flatMap(one => one.values).filter(value => value !== null);
  const x = scaleOf(Math.min(0, ...values), Math.max(0, ...values), left, right);

  const names = labels.flatMap((label, i) => [
    svg('line', { class: 'zero', x1: x(0), x2: x(0), y1: band * i + (isAbove ? headroom + 3 : 0), y2: band * (i + 1) - (isAbove ? 3 : 0) }),
    isAbove
      ? fittedLabel(label, width, { class: 'name', x: 0, y: band * i + 16 })
      : svg('text', { class: 'name', x: left - 10, y: band * (i + 0.5) + 4, 'text-anchor': 'end' }, label),
  ]);
  const marks = series.map((one, place) =>
    svg('g', { class: `series-${one.colour}` }, ...one.values.flatMap((value, i) => {
      const y = band * i + headroom + 5 + thickness * place;
      const end = x(Math.max(value ?? 0, 0)) + 6;
      const text = fittedLabel(one.texts[i], width - end, { class: value === null ? 'gap' : 'value', x: end, y: y + thickness / 2 + 4 });
      if (value === null) return [text];
      const size = Math.max(Math.abs(x(value) - x(0)), value === 0 ? 0 : 1);
      return [svg('rect', { class: 'bar', x: value < 0 ? x(0) - size : x(0), y: y + 1, width: size, height: thickness - 2, rx: 3 }), text];
    })));
  return svg('svg', { width, height: band * labels.length, 'aria-hidden': 'true' }, ...names, ...marks);
}
