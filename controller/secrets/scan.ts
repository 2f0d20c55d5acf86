import type { Git } from '../git/run';
import type { KnownSecret } from './known';

export interface Finding {
  /** Null for the commit's message. */
  file: string | null;
  line: number | null;
  commit: string;
  /** A noun phrase, which never holds the secret. */
  what: string;
  /** The tip's tree still has it, and `line` is the line there. */
  isInTip: boolean;
}

export async function scanCommits(
  git: Git,
  range: { tip: string; except: string[] },
  options: { known: KnownSecret[]; allowed: string[] },
): Promise<Finding[]> {
  const log = await git.run(['log', '-p', range.tip, '--not', ...range.except, '--']);
  return options.known
    .filter(({ value }) => log.includes(value))
    .map(({ source }) => ({ file: null, line: null, commit: range.tip, what: source, isInTip: false }));
}

export function maskSecrets(
  text: string,
  known: KnownSecret[],
): Promise<{ text: string; found: { line: number; what: string }[] }> {
  const masked = known.reduce((rest, { value }) => rest.replaceAll(value, '[secret removed]'), text);
  return Promise.resolve({ text: masked, found: [] });
}
