// Gathers what GitHub has on the work of a round, without secrets.
import type { Check, Comment } from '../../../domain/pull-request';
import { masked } from '../publish-guard';
import type { Look } from './context';
import type { Work } from './decide';
import { findingsOf, MAX_COMMENT_LENGTH, type Failure, type Findings } from './findings';
import { failureIn } from './job-log';

/** So many failed checks come with their log. In a matrix, the others mostly repeat them. */
const MAX_LOGS = 5;
const MAX_SUMMARIES = 10;

export async function findingsFor(
  look: Omit<Look, 'mailbox'>,
  { checks, threads, reviews }: Omit<Work, 'purpose'>,
): Promise<Findings> {
  const { teams, team, pull } = look;
  const failures = await failuresOf(look, checks);
  // Long texts are masked before they are cut, after which no scan would know a secret.
  const comments = [...threads.flatMap((open) => open.comments), ...reviews];
  const long = comments.filter(({ body }) => body.length > MAX_COMMENT_LENGTH);
  const bodies = new Map<Comment, string>();
  for (const comment of long) bodies.set(comment, await masked(teams, team, comment.body));
  const safe = <Said extends Comment>(said: Said): Said => ({ ...said, body: bodies.get(said) ?? said.body });
  const { text, asks } = findingsOf(pull.url, {
    failures,
    threads: threads.map((open) => ({ ...open, comments: open.comments.map(safe) })),
    reviews: reviews.map(safe),
  });
  return { text: await masked(teams, team, text), asks };
}

async function failuresOf(
  { teams, team, calls }: Omit<Look, 'mailbox'>,
  checks: Check[],
): Promise<Failure[]> {
  // In a matrix, one failure cancels the other jobs, whose logs say nothing.
  const isCancelled = ({ result }: Check): number => Number(result === 'cancelled');
  const failures: Failure[] = [];
  let [logs, summaries] = [0, 0];
  for (const check of checks.toSorted((one, other) => isCancelled(one) - isCancelled(other))) {
    const log = check.actions?.job && logs++ < MAX_LOGS ? await calls.logOf(check) : null;
    const summary = check.summary !== '' && log === null && summaries++ < MAX_SUMMARIES ? check.summary : '';
    const output = log === null ? summary : failureIn(log);
    failures.push({ check, output: output && (await masked(teams, team, output)), isLog: log !== null });
  }
  return failures;
}
