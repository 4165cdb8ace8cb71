import { REDACTED } from './secrets.ts';

export const KEY_BEGINS = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----/;
export const KEY_ENDS = /-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----/;

/** Credentials that can be told by their look. Each pattern is bounded, so that a long line is scanned in linear time. */
const SHAPES: Record<string, RegExp> = {
  'Private key': new RegExp(`${KEY_BEGINS.source}[\\w+/=\\\\ ]{0,8000}`, 'g'),
  'AWS access key': /(?<![A-Za-z\d])(?:AKIA|ASIA)[A-Z\d]{16}(?![A-Za-z\d])/g,
  'AWS secret key': /(?<=aws_?secret_?access_?key["']?\s{0,9}[:=]\s{0,9}["']?)[\w+/]{40}/gi,
  'GitHub token': /gh[pousr]_[A-Za-z\d]{36,255}|ghs_\d{1,15}_[\w.-]{30,4000}|github_pat_\w{60,255}/g,
  'GitLab token': /glpat-[\w-]{20,255}/g,
  'Anthropic key': /sk-ant-[\w-]{24,255}/g,
  'OpenAI key': /\bsk-(?:(?:proj|svcacct|admin)-[\w-]{32,255}|[A-Za-z\d]{48}\b)/g,
  'OpenRouter key': /sk-or-v1-[a-f\d]{64}/g,
  'Google API key': /\bAIza[\w-]{35}(?![\w-])/g,
  'Hugging Face token': /\bhf_[A-Za-z]{34}\b/g,
  'Linear key': /lin_api_[A-Za-z\d]{40}/g,
  'npm token': /\bnpm_[A-Za-z\d]{36}\b/g,
  'PyPI token': /pypi-AgE[\w-]{50,999}/g,
  'SendGrid key': /\bSG\.[\w-]{22}\.[\w-]{43}/g,
  'Slack token': /xox[abeprs]-\d[A-Za-z\d-]{20,255}|hooks\.slack\.com\/services\/T\w{6,20}\/B\w{6,20}\/\w{20,40}/g,
  'Stripe key': /\b[rs]k_live_[A-Za-z\d]{20,255}/g,
};

/** Seeking each value through the whole text is quadratic. The rest are blanked wherever their look tells them. */
const VALUES_SOUGHT = 100;
const KNOWN = 'A secret of this machine';

export interface Suspect {
  rule: string;
  value: string;
}

/** What looks like a credential in a text, or is one of the `known` secrets. */
export function suspectsIn(text: string, known: string[]): Suspect[] {
  return [
    ...known.filter((value) => text.includes(value)).map((value) => ({ rule: KNOWN, value })),
    ...Object.entries(SHAPES).flatMap(([rule, shape]) => text.match(shape)?.map((value) => ({ rule, value })) ?? []),
  ];
}

/** The text without its suspects, also where they overlap, and where in that a value's first blank begins. */
export function blankOut(text: string, suspects: Suspect[]): { text: string; placeOf(value: string): number } {
  if (suspects.length === 0) return { text, placeOf: () => -1 };
  const known = suspects.filter(({ rule }) => rule === KNOWN).length;
  const spans: { start: number; end: number }[] = [];
  for (const value of [...new Set(suspects.map((suspect) => suspect.value))].slice(0, VALUES_SOUGHT + known)) {
    for (let at = text.indexOf(value); at !== -1; at = text.indexOf(value, at + value.length))
      spans.push({ start: at, end: at + value.length });
  }
  for (const shape of Object.values(SHAPES))
    for (const { index, 0: value } of text.matchAll(shape)) spans.push({ start: index, end: index + value.length });

  const blanks: { start: number; place: number }[] = [];
  let [blanked, from] = ['', 0];
  for (const { start, end } of spans.sort((a, b) => a.start - b.start)) {
    if (start >= from) {
      blanked += text.slice(from, start) + REDACTED;
      blanks.push({ start, place: blanked.length - REDACTED.length });
    }
    from = Math.max(from, end);
  }
  const placeOf = (value: string): number => {
    const first = text.indexOf(value);
    return blanks.findLast(({ start }) => start <= first)?.place ?? -1;
  };
  return { text: blanked + text.slice(from), placeOf };
}

/** Blanks each from its first line to its last, however it is quoted. One that was cut off is blanked to that edge. */
export function withoutPrivateKeys(text: string): string {
  const whole = text.replace(new RegExp(`${KEY_BEGINS.source}[^]*?(${KEY_ENDS.source}|$)`, 'g'), REDACTED);
  return whole.replace(new RegExp(`^[^]*${KEY_ENDS.source}`), REDACTED);
}
