/** The same choices for the same seed, which SEED sets. */
export class Random {
  static SEED = Number(process.env.SEED ?? 20261225);

  state = Random.SEED % 2147483647;

  below(count) {
    this.state = (this.state * 48271) % 2147483647;
    return this.state % count;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** One to three of the items, in any order. */
  few(items) {
    return [...new Set(Array.from({ length: 1 + this.below(3) }, () => this.pick(items)))];
  }
}
