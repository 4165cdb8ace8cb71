import { Refusal } from './problem.ts';

/** The URL, if it is one for a browser. Any other scheme would start whichever program has claimed it. */
export function webLink(text: string): string {
  const url = URL.parse(text);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new Refusal('Only http and https links are opened.');
  }
  return url.href;
}
