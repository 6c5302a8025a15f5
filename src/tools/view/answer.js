// A whole answer: its heading, its notices and its panels.
import { drawChart } from './chart.js';
import { button, html } from './dom.js';
import { drawFigures, drawTable, drawTimeline } from './lists.js';
import { dateText, isDate } from './values.js';

const DRAWERS = { figures: drawFigures, table: drawTable, chart: drawChart, timeline: drawTimeline };

/** How many rows a list shows until the person asks for all. */
const FOLDS = { figures: Infinity, table: 10, chart: Infinity, timeline: 5 };

/**
 * @typedef {object} Reading What the person has done with an answer, and can do.
 * @property {Set<number>} unfolded The panels that show all their rows, by place.
 * @property {boolean} isLaterPage
 * @property {(() => Promise<void>) | undefined} loadMore Absent if the host cannot call tools.
 */

/** @type {(text: string) => HTMLElement} */
const quiet = text => html('p', { class: 'quiet' }, text);

/** @type {(loadMore: () => Promise<void>) => HTMLElement} */
function moreButton(loadMore) {
  const more = button('Load more', () => {
    more.toggleAttribute('disabled', true);
    more.parentElement?.querySelector('[role=alert]')?.remove();
    loadMore().catch(error => {
      more.toggleAttribute('disabled', false);
      more.after(html('span', { role: 'alert' }, error.message));
    });
  });
  return more;
}

/** @type {(answer: Answer, panel: Panel) => Row[]} */
const rowsOf = (answer, panel) => /** @type {Row[]} */ ([answer[panel.result] ?? []].flat());

/** @type {(answer: Answer, place: number, reading: Reading) => HTMLElement} */
function drawPanel(answer, place, reading) {
  const panel = answer.panels[place];
  const section = html('section', { class: `panel is-${panel.kind}`, id: `panel-${place}`, tabindex: -1 }, panel.title && html('h2', {}, panel.title));
  const rows = rowsOf(answer, panel);
  if (rows.length === 0) {
    const text = panel.result in answer ? 'No records match.' : 'Unknown: the data for this is missing.';
    section.append(html('p', { class: 'quiet blank' }, text));
    return section;
  }

  const fold = FOLDS[panel.kind];
  const isFolded = rows.length > fold + 2 && !reading.unfolded.has(place);
  const foot = html('p', { class: 'foot' });
  if (isFolded) {
    foot.append(button(`Show ${rows.length - fold} more`, () => {
      reading.unfolded.add(place);
      const whole = drawPanel(answer, place, reading);
      section.replaceWith(whole);
      whole.focus({ preventScroll: true });
    }));
  }
  if (answer.truncated?.includes(panel.result) || (panel.paged && answer.next_cursor)) {
    const { loadMore } = reading;
    if (!isFolded && panel.paged && answer.next_cursor && loadMore) {
      foot.append(moreButton(async () => {
        reading.unfolded.add(place);
        await loadMore();
        document.getElementById(section.id)?.focus({ preventScroll: true });
      }));
    }
    foot.append(html('span', {}, `There are more than these ${rows.length}.`));
  }
  section.append(DRAWERS[panel.kind](panel, isFolded ? rows.slice(0, fold) : rows), foot);
  return section;
}

/** The dates that the answer repeats, and the age of the copy that it came from. @param {Answer} answer */
function contextOf(answer) {
  const facts = Object.entries(answer)
    .filter(([name, value]) => name !== 'title' && isDate(value))
    .map(([name, value]) => `${name[0].toUpperCase()}${name.slice(1).replaceAll('_', ' ')} ${dateText(String(value))}`);
  if (answer.mirror?.as_of) facts.push(`From a copy made ${dateText(answer.mirror.as_of.replace(/:\d\d\.\d+Z$/, 'Z'))}`);
  return facts.join(' · ');
}

/** @param {NonNullable<Answer['missing']>} missing */
function missingNotice(missing) {
  const names = missing.map(({ entity, fields }) => (fields.length ? `${entity} (${fields.join(', ')})` : entity));
  const headline = html('strong', {}, missing.length === 1 ? `No data for ${names[0]}.` : `Data is missing in ${missing.map(gap => gap.entity).join(', ')}.`);
  const remedies = missing.map((gap, i) => html('li', {}, `${names[i]}: ${gap.how_to_fill}`));
  const remedy = missing.length === 1 ? missing[0].how_to_fill : html('details', {}, html('summary', {}, 'How to fill it'), html('ul', {}, ...remedies));
  return html('div', { class: 'notice' }, headline, ' What depends on it is unknown, not zero. ', remedy);
}

/** @type {(answer: Answer, reading: Reading) => HTMLElement[]} */
export function drawAnswer(answer, reading) {
  const places = answer.panels.flatMap((panel, place) => {
    // A later page holds its one result alone, and the others are not missing from it.
    if (!(panel.result in answer)) return reading.isLaterPage && !panel.paged ? [] : place;
    return panel.optional && rowsOf(answer, panel).length === 0 ? [] : place;
  });
  const context = contextOf(answer);
  return [
    html('header', {}, html('h1', {}, answer.title), context && quiet(context)),
    answer.mirror?.note && html('p', { class: 'notice' }, answer.mirror.note),
    answer.missing && missingNotice(answer.missing),
    html('div', { class: 'panels' }, ...places.map(place => drawPanel(answer, place, reading))),
    answer.method && html('footer', {}, html('strong', {}, 'Method. '), answer.method),
  ].filter(node => node instanceof HTMLElement);
}
