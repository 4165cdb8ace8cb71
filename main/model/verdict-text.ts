/** The JSON object with which a text ends, in a fence or not, and what comes before it. One that is quoted earlier is never taken. */
export function closingObject(text: string): { value: unknown; before: string } | null {
  const body = text
    .trimEnd()
    .replace(/`{3,9}$/, '')
    .trimEnd();
  const start = body.endsWith('}') ? openingBrace(body) : -1;
  if (start === -1 || !/^\{\s*"/.test(body.slice(start))) return null;
  try {
    const value: unknown = JSON.parse(body.slice(start));
    const before = body.slice(0, start).trimEnd();
    return { value, before: before.replace(/`{3,9}(?:json)?$/, '').trimEnd() };
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}

/** Of the brace that the text ends with. It is sought backwards, since the prose before it may hold any braces and quotes. */
function openingBrace(text: string): number {
  let depth = 0;
  let isInString = false;
  for (let at = text.length - 1; at >= 0; at -= 1) {
    if (text[at] === '"') {
      let backslashes = 0;
      while (text[at - 1 - backslashes] === '\\') backslashes += 1;
      if (backslashes % 2 === 0) isInString = !isInString;
    } else if (!isInString) depth += Number(text[at] === '}') - Number(text[at] === '{');
    if (depth === 0) return at;
  }
  return -1;
}

/** A reviewer's message without the verdict at its end, for where that is shown in another form. */
export function withoutVerdict(text: string): string {
  const end = closingObject(text);
  return end?.value instanceof Object && 'verdict' in end.value ? end.before : text;
}
