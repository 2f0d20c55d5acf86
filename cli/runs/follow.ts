import type { TeamStatus } from '../../protocol/runs';
import { isTerminal, type Line } from '../output';
import type { Session } from '../session';
import { board, news } from './board';

const STDERR = 2;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

/** Shows a team's progress on stderr until it is done or blocked, then prints its status. `more` joins the JSON. */
export async function followTeam(session: Session, team: string, more: object = {}): Promise<void> {
  const { out } = session;
  const isLive = !out.json && isTerminal(STDERR) && process.env.TERM !== 'dumb';
  let status: TeamStatus | undefined;
  let digest: string | undefined;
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
  try {
    do {
      const next = await session.request('runs/wait', { team, digest });
      if (!isLive) for (const line of news(status, next.status)) out.note(line);
      ({ status, digest } = next);
    } while (status.phase === 'active' || status.phase === 'review');
  } finally {
    clearInterval(ticker);
    if (isLive) draw([]);
  }
  printStatus(session, status, more, true);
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
