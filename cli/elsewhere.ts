// A list of one repository must not pass for all that there is.
import type { Everywhere } from '../protocol/report';
import { plural } from '../protocol/text';
import type { Line } from './output';
import type { Session } from './session';

const LISTS: Record<keyof Everywhere, { noun: string; command: string }> = {
  approvals: { noun: 'approval', command: 'approval list --everywhere' },
  mail: { noun: 'unread message', command: 'inbox --everywhere' },
  agents: { noun: 'agent', command: 'ls --all' },
  teams: { noun: 'team', command: 'team ls --all' },
};

/** Says how many there are besides those with the ids in `shown`. With `--json` that goes to stderr. */
export async function tellOfElsewhere(
  session: Session,
  what: keyof Everywhere,
  shown: { id: string }[] = [],
): Promise<void> {
  // An agent is shown its own workspace alone.
  if (process.env.GENIE_SESSION) return;
  const all = (await session.request('report/everywhere', {}))[what];
  const ids = new Set(shown.map(({ id }) => id));
  const count = typeof all === 'number' ? all : all.filter(({ id }) => !ids.has(id)).length;
  if (count === 0) return;
  const { noun, command } = LISTS[what];
  const verb = what === 'approvals' ? (count === 1 ? 'waits' : 'wait') : count === 1 ? 'is' : 'are';
  const line: Line = `${plural(count, noun)} ${verb} elsewhere: 'genie ${command}' shows ${count === 1 ? 'it' : 'them'}.`;
  if (session.out.json) session.out.note(line);
  else session.out.result(null, () => [line]);
}
