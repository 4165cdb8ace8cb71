import { Refusal } from './problem.ts';

interface Reference {
  repo: string | null;
  id: string;
}

const URL_FORM = /^https?:\/\/[^/\s]+\/(?:\S*\/)?([\w.-]+\/[\w.-]+)\/(?:issues|pulls?)\/(\d+)(?:[/?#]\S*)?$/i;
const NUMBER_FORM = /^(?:([\w.-]+\/[\w.-]+)#|#|gh-)?(\d+)$/i;
const KEY_URL_FORM = /^https?:\/\/linear\.app\/[^/\s]+\/issue\/([a-z][a-z\d]*-\d+)(?:[/?#]\S*)?$/i;
const LONGEST = 2000;
const KEY_FORM = /^[a-z][a-z\d]*-\d+$/i;

/** Reads `12`, `#12`, `GH-12`, `owner/name#12`, `ENG-5`, or the URL of an issue or pull request. */
export function parseReference(typed: string): Reference | null {
  // Normalising takes quadratic time over a run of combining marks.
  if (typed.trim().length > LONGEST || !/\p{N}/u.test(typed)) return null;
  const text = typed.normalize('NFKC').trim();
  if (text.length > LONGEST) return null;
  const [, repo, digits] = URL_FORM.exec(text) ?? NUMBER_FORM.exec(text) ?? [];
  if (digits !== undefined) return { repo: repo ?? null, id: digits.replace(/^0+(?=\d)/, '') };
  const [, key = text] = KEY_URL_FORM.exec(text) ?? [];
  return KEY_FORM.test(key) ? { repo: null, id: key.toUpperCase() } : null;
}

/** The id on this project's tracker, or `owner/name#12` for one that lives elsewhere. */
export function qualify({ repo, id }: Reference, ownRepo: string | null): string {
  return repo === null || repo.toLowerCase() === ownRepo?.toLowerCase() ? id : `${repo}#${id}`;
}

/** The id that an operator meant by what they typed. */
export function parseId(typed: string, ownRepo: string | null): string {
  const reference = parseReference(typed);
  if (reference === null) throw new Refusal(`"${typed}" is not an id.`, 'Write it as 12, #12 or its URL.');
  if (ownRepo !== null && qualify(reference, ownRepo) !== reference.id) {
    throw new Refusal(`"${typed}" is in ${reference.repo}, and this project is ${ownRepo}.`, 'Check --project.');
  }
  return reference.id;
}

export function formatId(id: string): string {
  return /^\d+$/.test(id) ? `#${id}` : id;
}

/** Whether it is the id of an item in another repository. */
export function isForeign(id: string): boolean {
  return id.includes('#');
}

export function compareIds(a: string, b: string): number {
  return a.length - b.length || (a < b ? -1 : Number(a > b));
}
