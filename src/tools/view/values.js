// Values as a person reads them. A decimal keeps every digit, and a date gains no time zone.
import { html } from './dom.js';

export const UNKNOWN = 'Unknown';

const DECIMAL = /^-?\d{1,300}(?:\.(\d{1,20}))?$/;
const DATE = /^(\d{4}-\d\d)(?:-(\d\d)(?:[T ](\d\d:\d\d.*))?)?$/;

/** @type {string | undefined} */
let locale;

/** @param {string} tag The host's locale. If it is malformed, the browser's own stays in use. */
export function useLocale(tag) {
  try {
    [locale] = Intl.getCanonicalLocales(tag.replaceAll('_', '-'));
  } catch {
    locale = undefined;
  }
}

/** @param {Item} item */
export const isQuantity = item => item.format !== 'text' && item.format !== 'date';

/** @type {(item: Item) => Intl.NumberFormatOptions} */
function unitOf({ format, currency }) {
  if (format === 'percent') return { style: 'unit', unit: 'percent' };
  return currency ? { style: 'currency', currency } : {};
}

/** @type {(value: number, item: Item) => Intl.NumberFormatOptions} */
function placesOf(value, item) {
  if (Number.isInteger(value)) return { minimumFractionDigits: 0, maximumFractionDigits: 0 };
  if (Math.abs(value) < 0.01) return { maximumSignificantDigits: 2 };
  return { minimumFractionDigits: item.format === 'money' ? 2 : 0, maximumFractionDigits: 2 };
}

/** @type {(value: number | string, item: Item) => string} */
function numberText(value, item) {
  if (typeof value === 'number') return value.toLocaleString(locale, { ...unitOf(item), ...placesOf(value, item) });
  const found = DECIMAL.exec(value);
  if (!found) return value;
  const places = found[1]?.length ?? 0;
  const format = new Intl.NumberFormat(locale, { ...unitOf(item), minimumFractionDigits: places, maximumFractionDigits: places });
  // Given text, Intl reads the digits themselves and not the nearest double.
  return format.format(/** @type {`${number}`} */ (value));
}

/** A round number on an axis, such as "$1.5K". @type {(value: number, item: Item) => string} */
export const tickText = (value, item) =>
  value.toLocaleString(locale, { ...unitOf(item), notation: 'compact', maximumSignificantDigits: 3 });

/** @param {unknown} value */
export const isDate = value => typeof value === 'string' && DATE.test(value);

/** A month, a day, or a day and its time as written. Other text is left alone. @param {string} text */
export function dateText(text, hasYear = true) {
  const [, month, day, time] = DATE.exec(text) ?? [];
  const iso = `${month}-${day ?? '01'}`;
  const date = new Date(`${iso}T00:00:00Z`);
  if (!date.toJSON()?.startsWith(iso)) return text;
  const shown = date.toLocaleDateString(locale, { timeZone: 'UTC', year: hasYear ? 'numeric' : undefined, month: 'short', day: day ? 'numeric' : undefined });
  return time ? `${shown}, ${time.replace(/Z$/, ' UTC')}` : shown;
}

/** @type {(value: unknown, item: Item) => string} */
export function valueText(value, item) {
  if (value === null || value === undefined) return UNKNOWN;
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value === 'string' || typeof value === 'number') {
    if (isQuantity(item)) return numberText(value, item);
    return item.format === 'date' ? dateText(String(value)) : String(value);
  }
  if (Array.isArray(value) && value.every(one => typeof one === 'string')) return value.join(', ') || 'None';
  // The start of a value that was too long for the reply.
  const { part, next_byte: rest } = /** @type {Row} */ (value);
  return typeof part === 'string' && rest ? `${part}… (cut short)` : JSON.stringify(value);
}

/** @type {(row: Row, item: Item) => HTMLElement} */
export function valueNode(row, item) {
  const value = row[item.field] ?? null;
  const node = html('bdi', value === null ? { class: 'unknown' } : {}, valueText(value, item));
  if (typeof value === 'number' && !Number.isInteger(value)) node.title = String(value);
  return node;
}

/** What a chart can plot of a value. @param {unknown} value */
export function plotted(value) {
  const number = typeof value === 'number' || (typeof value === 'string' && value.trim()) ? Number(value) : NaN;
  return Number.isFinite(number) ? number : null;
}

/** The field that a chart or a timeline runs along. @type {(panel: Panel) => Item} */
export const axisItem = panel => ({ field: panel.x, label: panel.x_label, format: 'date' });
