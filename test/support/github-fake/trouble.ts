import { refuse } from './replies.ts';

/** What a test has arranged to go wrong. `match` is a regular expression over `METHOD /path?query`. */
export class Trouble {
  isDown = false;
  /** Null, or `{ replica, isStale, lies }` while reads lag. */
  lag = null;
  #arranged = [];
  #limit = null;

  arrange(match, times, effect) {
    const arranged = { match, times, ...effect };
    this.#arranged.push(arranged);
    return arranged;
  }

  take(line) {
    const found = this.#arranged.find(({ match, times }) => times > 0 && match.test(line));
    if (found) found.times--;
    return found ?? {};
  }

  limit(kind, seconds) {
    this.#limit = { kind, until: Math.ceil(Date.now() / 1000) + seconds };
  }

  /** The refusal while a rate limit lasts, or null. */
  limited() {
    const left = this.#limit === null ? 0 : Math.ceil(this.#limit.until - Date.now() / 1000);
    if (left <= 0) return null;
    if (this.#limit.kind === 'secondary') {
      return { ...refuse(429, 'You have exceeded a secondary rate limit.'), headers: { 'retry-after': left } };
    }
    // Node's own Date header is cached, and lags on a busy machine.
    const date = new Date().toUTCString();
    const headers = { date, 'x-ratelimit-remaining': 0, 'x-ratelimit-reset': this.#limit.until };
    return { ...refuse(403, 'API rate limit exceeded.'), headers };
  }
}
