import { GenieError } from '../../protocol/errors';
import type { GreenOutcome } from '../../protocol/pull-requests';
import type { TeamStatus } from '../../protocol/runs';
import { isTerminal, type Line } from '../output';
import type { Session } from '../session';
import { board, news } from './board';
import type { WaitFlags } from './waiting';

const STDERR = 2;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;
/** The most that `setTimeout` takes. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;
const SUCCESSES: GreenOutcome['kind'][] = ['green', 'merged', 'no_checks'];

/** Shows a team's progress on stderr until the end that the flags name, then prints its status. `more` joins the JSON. */
export async function followTeam(
  session: Session,
  team: string,
  { until, timeout }: WaitFlags,
  more: object = {},
): Promise<void> {
  const { out } = session;
  const isLive = !out.json && isTerminal(STDERR) && process.env.TERM !== 'dumb';
  let status: TeamStatus | undefined;
  let digest: string | undefined;
  let outcome: GreenOutcome | null = null;
  let [frame, height] = [0, 0];
  const draw = (lines: Line[]): void => {
    // Without wrapping, each line is one row, so the cursor finds its way back up.
    process.stderr.write(`${height > 0 ? `\x1b[${height}F` : ''}\x1b[J\x1b[?7l`);
    const shown = lines.slice(0, Math.max(1, process.stderr.rows - 2));
    for (const line of shown) out.note(line);
    process.stderr.write('\x1b[?7h');
    height = shown.length;
  };
  const ticker = isLive
    ? setInterval(() => status && draw(board(status, SPINNER[frame++ % SPINNER.length])), FRAME_MS)
    : undefined;
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<null>((resolve) => {
    if (timeout !== undefined) timer = setTimeout(resolve, Math.min(timeout, MAX_TIMEOUT_MS), null);
  });
  try {
    do {
      const asked =
        until === 'green'
          ? session.request('runs/green', { team, digest })
          : session.request('runs/wait', { team, digest }).then((reply) => ({ ...reply, outcome: null }));
      const next = await Promise.race([asked, expiry]);
      if (!next) {
        session.cancel();
        throw timedOut(team, until, { ...more, ...status });
      }
      if (!isLive) for (const line of news(status, next.status)) out.note(line);
      ({ status, digest, outcome } = next);
    } while (until === 'green' ? !outcome : status.phase === 'active' || status.phase === 'review');
  } finally {
    clearTimeout(timer);
    clearInterval(ticker);
    if (isLive) draw([]);
  }
  if (outcome) printOutcome(session, status, outcome, more);
  else printStatus(session, status, more, true);
}

function timedOut(team: string, until: WaitFlags['until'], details: Record<string, unknown>): GenieError {
  const [end, flags] = until === 'green' ? ['green', ' --until green'] : ['done', ''];
  const message = `The team "${team}" is not ${end} yet. It goes on: wait again with 'genie status ${team} --wait${flags}'.`;
  return new GenieError('timeout', message, details);
}

function printOutcome(
  { out }: Session,
  status: TeamStatus,
  { kind, message }: GreenOutcome,
  more: object,
): void {
  const ok = SUCCESSES.includes(kind);
  const isShown = [status.reason, status.pullRequest?.needsYou, status.pullRequest?.unread?.message].includes(
    message,
  );
  out.result({ ...more, ok, ...(!ok && { error: kind }), outcome: kind, message, ...status }, () => [
    ...board(status),
    ...(isShown ? [] : ['', message.replace(status.reason ?? '', '').trim()]),
  ]);
  if (!ok) process.exitCode = 1;
}

/** With `mustBeDone`, any other phase is a failure. */
export function printStatus(
  { out }: Session,
  status: TeamStatus,
  more: object = {},
  mustBeDone = false,
): void {
  const hasFailed = mustBeDone && status.phase !== 'done';
  const failure = hasFailed
    ? { error: status.phase, message: status.reason ?? `The team is ${status.phase}.` }
    : {};
  out.result({ ...more, ok: !hasFailed, ...failure, ...status }, () => board(status));
  if (hasFailed) process.exitCode = 1;
}
