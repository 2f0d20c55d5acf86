import { closest, distance } from 'fastest-levenshtein';
import { GenieError } from '../../protocol/errors';
import { MAX_NAME_LENGTH } from '../../protocol/limits';
import { oneLine } from '../../protocol/text';

const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}._-]*$/u;

export function isName(name: string): boolean {
  return name.length <= MAX_NAME_LENGTH && NAME.test(name);
}

/** Names become file names, branch names and command-line words, so they are kept plain. */
export function checkName(kind: string, name: string): void {
  if (name.length > MAX_NAME_LENGTH) {
    throw new GenieError(
      'invalid_name',
      `The ${kind} name has ${name.length} characters; the limit is ${MAX_NAME_LENGTH}. Choose a shorter one.`,
    );
  }
  if (!NAME.test(name)) {
    throw new GenieError(
      'invalid_name',
      `"${oneLine(name, MAX_NAME_LENGTH)}" is not a valid ${kind} name. Use letters, digits, ".", "_" and "-", and start with a letter or digit.`,
    );
  }
}

/** ` Did you mean "x"?` for a near miss, else nothing. */
export function suggestion(given: string, known: readonly string[]): string {
  if (known.length === 0 || given === '') return '';
  const wanted = given.slice(0, MAX_NAME_LENGTH * 2).toLowerCase();
  const lowered = known.map((name) => name.toLowerCase());
  const nearest = lowered.find((name) => name.startsWith(wanted)) ?? closest(wanted, lowered);
  // With as many edits as it has letters, any short name is near any other.
  const maxEdits = Math.min(Math.max(2, wanted.length / 3), wanted.length - 1);
  const isNear = nearest.startsWith(wanted) || distance(wanted, nearest) <= maxEdits;
  return isNear ? ` Did you mean "${known[lowered.indexOf(nearest)] ?? nearest}"?` : '';
}

/** The form in which names are compared: file systems and people differ in case and in how they compose accents. */
export function nameKey(name: string): string {
  return name.normalize().toLowerCase();
}

export function sameName(one: string | null, other: string | null): boolean {
  return one !== null && other !== null && nameKey(one) === nameKey(other);
}

/** `wanted`, or else the first of `wanted-2`, `wanted-3` and so on that is free. */
export function freeName(wanted: string, isTaken: (name: string) => boolean): string {
  let name = wanted;
  for (let number = 2; isTaken(name); number++) {
    name = `${wanted.slice(0, MAX_NAME_LENGTH - `-${number}`.length)}-${number}`;
  }
  return name;
}
