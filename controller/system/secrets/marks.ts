// Finds the reasons not to publish one file or commit message, regardless of which commit added them.
import { parseEnv } from 'node:util';
import { isEncrypted } from './encrypted';
import type { KnownSecret } from './known';
import { isDotenv, isKeyFile } from './names';
import { maskText, secretsInText } from './text';

export interface Mark {
  kind: 'secret' | 'name' | 'size';
  /** Identifies the same fault across versions of a file. For a secret, it is the secret itself. */
  key: string;
  what: string;
  line: number | null;
}

const MB = 1024 * 1024;
const LIMIT_MB = 50;

export function sizeMarks(bytes: number): Mark[] {
  const what = `${Math.ceil(bytes / MB)} MB, over the limit of ${LIMIT_MB} MB`;
  return bytes > LIMIT_MB * MB ? [{ kind: 'size', key: 'size', what, line: null }] : [];
}

/** `mustBeEncrypted` says that the file's attributes give it to git-crypt. */
export function nameMarks(file: string, text: string, mustBeEncrypted = false): Mark[] {
  const mark = (what: string): Mark[] => [{ kind: 'name', key: what, what, line: null }];
  if (isEncrypted(text)) return [];
  if (mustBeEncrypted && text !== '') return mark('clear text that git-crypt should have encrypted');
  if (isKeyFile(file) && text !== '') return mark('a private key file');
  return isDotenv(file) && Object.values(parseEnv(text)).some(Boolean) ? mark('a .env file with values') : [];
}

/** The paths that hold a secret, each with its marks and a form that may be shown. */
export async function secretNames(
  files: string[],
  known: KnownSecret[],
): Promise<Map<string, { marks: Mark[]; masked: string }>> {
  const named = new Map<string, { marks: Mark[]; masked: string }>();
  // One search over all the names is much cheaper than one for each.
  const suspects = await secretsInText(files.join('\n'), 'names', known);
  for (const file of files.filter((one) => suspects.some(({ secret }) => one.includes(secret)))) {
    const marks = (await secretMarks('name', file, known)).map((mark): Mark => ({
      ...mark,
      what: `${mark.what} in the file's name`,
      line: null,
    }));
    named.set(file, { marks, masked: (await maskText(file, known)).text });
  }
  return named;
}

export async function secretMarks(file: string, text: string, known: KnownSecret[]): Promise<Mark[]> {
  const matches = await secretsInText(text, file, known);
  return matches.map(({ secret, what, line }) => ({ kind: 'secret', key: secret, what, line }));
}
