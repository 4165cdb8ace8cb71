export const REDACTED = '[redacted]';

const SECRET_NAME = /TOKEN|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(^|_|API)KEY($|_)/i;
const NAMES_A_PLACE = /_(FILE|PATH|DIR|URL)$/i;
const URL_PASSWORD = /^[a-z][\w+.-]*:\/\/[^\s/:@]*:([^\s/@]+)@/i;
/** Blanking these would spoil ordinary text: anything short, a number, a plain word, the frame of a key file. */
const TOO_COMMON = /^(.{0,7}|\d+|[a-z]{0,15}|-----.*)$/;

export function isNamedLikeSecret(name: string): boolean {
  return SECRET_NAME.test(name) && !NAMES_A_PLACE.test(name);
}

/** The values of the variables that are named like secrets, and passwords in URLs. Longest first, a line each. */
export function knownSecrets(env: Record<string, string | undefined>): string[] {
  const values = Object.entries(env).flatMap(([name, value = '']) => [
    ...(isNamedLikeSecret(name) ? value.split('\n') : []),
    URL_PASSWORD.exec(value)?.[1] ?? '',
  ]);
  const secrets = values.map((value) => value.trim()).filter((value) => !TOO_COMMON.test(value));
  const asInJson = secrets.map((secret) => JSON.stringify(secret).slice(1, -1));
  return longestFirst([...secrets, ...asInJson]);
}

export function redact(text: string, secrets: string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
}

/** The secrets in a project's variables, and those that it has found since, such as a stored login. */
export class KnownSecrets {
  #values: string[];

  constructor(env: Record<string, string | undefined>) {
    this.#values = knownSecrets(env);
  }

  add(secret: string): void {
    this.addVariables({ SECRET: secret });
  }

  addVariables(env: Record<string, string>): void {
    this.#values = longestFirst([...this.#values, ...knownSecrets(env)]);
  }

  values(): string[] {
    return this.#values;
  }

  redact(text: string): string {
    return redact(text, this.#values);
  }
}

export function longestFirst(secrets: string[]): string[] {
  return [...new Set(secrets)].sort((a, b) => b.length - a.length);
}
