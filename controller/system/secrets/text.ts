// Finds and masks the secrets in one text.
import type { KnownSecret } from './known';
import { ruleMatches, type Match } from './rules';

export interface Masked {
  text: string;
  /** The lines are those of the text as it was given. */
  found: { line: number; what: string }[];
}

/** A value shorter than this counts only as a whole word. */
const SHORT = 12;

/** The secrets in the order of the text. A match that lies inside another is left out. */
export async function secretsInText(
  text: string,
  file: string,
  known: KnownSecret[],
): Promise<(Match & { line: number })[]> {
  const matches = [...known.flatMap((one) => occurrences(text, one)), ...(await ruleMatches(text, file))];
  matches.sort((a, b) => a.start - b.start || b.end - a.end);
  let [covered, line, lineEnd] = [0, 1, text.indexOf('\n')];
  return matches.flatMap((match) => {
    if (match.end <= covered) return [];
    covered = match.end;
    for (; lineEnd !== -1 && lineEnd < match.start; line++) lineEnd = text.indexOf('\n', lineEnd + 1);
    // Copy the secret, because a slice would keep the whole text in memory.
    return { ...match, secret: structuredClone(match.secret), line };
  });
}

function occurrences(text: string, { value, source }: KnownSecret): Match[] {
  const found: Match[] = [];
  if (!value) return found;
  for (let start = text.indexOf(value); start !== -1; start = text.indexOf(value, start + value.length)) {
    const end = start + value.length;
    const isInWord = /[A-Za-z\d]/.test(text.charAt(start - 1) + text.charAt(end));
    if (value.length >= SHORT || !isInWord) found.push({ start, end, secret: value, what: source });
  }
  return found;
}

export async function maskText(text: string, known: KnownSecret[]): Promise<Masked> {
  const matches = await secretsInText(text, 'text', known);
  const kept = matches.map(({ start }, index) => text.slice(matches[index - 1]?.end ?? 0, start));
  const found = new Map(matches.map(({ line, what }) => [`${line} ${what}`, { line, what }]));
  return {
    text: [...kept, text.slice(matches.at(-1)?.end ?? 0)].join('[secret removed]'),
    found: [...found.values()],
  };
}
