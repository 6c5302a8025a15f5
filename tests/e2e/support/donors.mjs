// docs/reference/supporters.md, with the default thresholds, worked out the slow way from
// records given as in supporters.mjs. Every amount must be known, and restrictions must be flags.
const DAY = 86400000;
const dayOf = date => Date.parse(date) / DAY;
export const dateOf = day => new Date(day * DAY).toISOString().slice(0, 10);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const cents = donation => Math.round(donation.amount * 100);
const money = amount => (amount / 100).toFixed(2);
const counts = donation => !['failed', 'pledged'].includes(donation.status);
const byDate = (a, b) => dayOf(a.date) - dayOf(b.date);

function addMonths(date, months) {
  const [year, month, day] = date.split('-').map(Number);
  return dateOf(Math.min(Date.UTC(year, month - 1 + months, day), Date.UTC(year, month + months, 0)) / DAY);
}

function channelOf(supporter = {}) {
  const bars = { email: supporter.do_not_email, phone: supporter.do_not_call, mail: supporter.do_not_mail };
  if (supporter.do_not_contact || Object.values(bars).every(Boolean)) return 'none';
  return Object.keys(bars).find(channel => bars[channel] === false) ?? 'unknown';
}

/** The highest of `marks` that the records' total passed from `since` on, and the day of that. */
function milestone(records, value, marks, since) {
  const until = date => sum(records.filter(record => record.date <= date), value);
  const mark = marks.findLast(one => until(dateOf(dayOf(since) - 1)) < one && one <= sum(records, value));
  return mark && records.find(record => record.date >= since && until(record.date) >= mark).date;
}

export class Donors {
  constructor(rows, asOf, topDonors) {
    Object.assign(this, { asOf, topDonors });
    const eventDate = id => rows.Event.find(event => event.id === id)?.date;
    const seats = rows.Participation.filter(seat => seat.status === 'attended').map(seat => ({ ...seat, date: seat.date ?? eventDate(seat.event_id) }));
    const donations = rows.Donation.filter(counts);
    const ids = new Set([...rows.Supporter.map(one => one.id), ...[donations, seats, rows.Volunteering].flat().map(one => one.supporter_id)]);
    this.everyone = [...ids].sort().map(id => {
      const own = records => records.filter(record => record.supporter_id === id && record.date && record.date <= asOf).sort(byDate);
      const gifts = own(donations).filter(one => one.amount > 0).sort((a, b) => byDate(a, b) || a.amount - b.amount || (a.recurring ?? -1) - (b.recurring ?? -1));
      return {
        id, gifts, first: gifts[0]?.date, last: gifts.at(-1)?.date, donations: own(donations), total: sum(own(donations), cents),
        gaveUndated: donations.some(one => one.supporter_id === id && !one.date && one.amount > 0),
        shifts: own(rows.Volunteering), seats: own(seats), contacts: own(rows.Engagement),
        channel: channelOf(rows.Supporter.find(one => one.id === id)),
      };
    });
    this.reachable = this.everyone.filter(one => one.channel !== 'none');
  }

  ago(months) {
    return addMonths(this.asOf, -months);
  }

  daysSince(date) {
    return dayOf(this.asOf) - dayOf(date);
  }

  atRisk() {
    return this.reachable.flatMap(({ id, channel, gifts, first, last, total }) => {
      const [span, since, n] = [dayOf(last) - dayOf(first), this.daysSince(last), gifts.length];
      const isOverdue = n >= 3 && span >= 28 && since >= 60 && since > (2 * span) / (n - 1);
      if (!(last >= this.ago(24) && (last <= this.ago(10) || isOverdue))) return [];
      const yearly = total * (span ? Math.min(1, (365 * (n - 1)) / n / span) : 1);
      return { id, channel, gifts: n, last_gift: last, donation_total: money(total), at_stake: money(Math.sign(yearly) * Math.round(Math.abs(yearly))) };
    });
  }

  resurrection() {
    const lapsed = this.reachable.filter(one => one.last < this.ago(24));
    return lapsed.map(one => {
      const fifth = value => 1 + Math.floor((5 * lapsed.filter(other => value(other) < value(one)).length) / lapsed.length);
      const [r, f, m] = [fifth(donor => donor.last), fifth(donor => donor.gifts.length), fifth(donor => donor.total)];
      const isEngaged = [...one.shifts, ...one.seats, ...one.contacts].some(record => record.date >= this.ago(12));
      return { id: one.id, channel: one.channel, last_gift: one.last, rfm: 100 * r + 10 * f + m, score: r + f + m + (isEngaged ? 3 : 0) };
    });
  }

  conversion() {
    return this.reachable.filter(one => !one.last && !one.gaveUndated).flatMap(({ id, channel, shifts, seats }) => {
      const recent = [...shifts, ...seats].filter(record => record.date >= this.ago(12)).sort(byDate);
      return recent.length ? { id, channel, occasions: recent.length, last_active: recent.at(-1).date } : [];
    });
  }

  recognition() {
    const since = dateOf(dayOf(this.asOf) - 30);
    return this.reachable.flatMap(({ id, channel, first, donations, shifts }) => Object.entries({
      anniversary: first && Array.from({ length: 12 }, (_, i) => addMonths(first, 12 * (i + 1))).find(date => date >= since && date <= this.asOf),
      first_gift: first >= since && first,
      giving_milestone: milestone(donations, cents, [500, 1000, 2500, 5000, 10000, 25000, 50000].map(mark => 100 * mark), since),
      hours_milestone: milestone(shifts, shift => shift.hours, [25, 50, 100, 250, 500], since),
    }).flatMap(([type, date]) => (date ? { id, channel, type, date } : [])));
  }

  alerts() {
    const donors = this.everyone.filter(one => one.last).sort((a, b) => b.total - a.total);
    const top = donors.slice(0, Math.min(this.topDonors, Math.ceil(donors.length / 10)));
    return this.reachable.filter(one => one.last).flatMap(one => {
      const [latest, before] = one.gifts.toReversed();
      const gap = before ? dayOf(latest.date) - dayOf(before.date) : 0;
      const looksRegular = one.first < before?.date && latest.amount === before.amount && ((gap >= 26 && gap <= 35) || (gap >= 85 && gap <= 95));
      const since = this.daysSince(one.last);
      return Object.entries({
        halved_gift: since <= 180 && before && 2 * cents(latest) <= cents(before) && cents(before) - cents(latest),
        missed_recurring_gift: since <= 180 && (latest.recurring ?? looksRegular) && since > (gap >= 26 ? gap : 31) + 10 && cents(latest),
        top_donor_no_contact: top.includes(one) && !one.contacts.some(contact => contact.date >= this.ago(6)) && one.total,
      }).flatMap(([type, amount]) => (amount > 0 ? { id: one.id, channel: one.channel, type, amount: money(amount) } : []));
    });
  }

  /** `retention`, and the total given, for the fiscal year that begins on `start`. */
  year(start) {
    const [before, end] = [addMonths(start, -12), addMonths(start, 12)];
    const gave = (one, from, to) => one.gifts.some(gift => gift.date >= from && gift.date < to);
    const prior = this.everyone.filter(one => gave(one, before, start));
    const present = this.everyone.filter(one => gave(one, start, end));
    return {
      total: money(sum(this.everyone.flatMap(one => one.donations).filter(one => one.date >= start && one.date < end), cents)),
      prior_year_donors: prior.length,
      retained: prior.filter(one => present.includes(one)).length,
      lapsed: prior.filter(one => !present.includes(one)).length,
      recaptured: present.filter(one => !prior.includes(one) && one.first < before).length,
      new: present.filter(one => one.first >= start).length,
    };
  }
}
