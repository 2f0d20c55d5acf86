import { fitsBase, standingOf, type PullRequestView } from '../../protocol/pull-requests';
import { oneLine } from '../../protocol/text';
import type { Color, Line, Span } from '../output';

function colorOf(pull: PullRequestView): Color {
  const { state, checks, mergeable, unread, needsYou } = pull;
  if (state !== 'open') return state === 'merged' ? 'green' : 'dim';
  if (checks === 'failing' || mergeable === false || needsYou !== null) return 'red';
  if (unread) return unread.kind === 'off' ? 'dim' : 'yellow';
  if (checks === 'passing' && fitsBase(pull)) return 'green';
  return checks === 'none' ? 'dim' : 'cyan';
}

function timeOf(iso: string): string {
  const time = new Date(iso);
  return time.toDateString() === new Date().toDateString()
    ? time.toLocaleTimeString()
    : time.toLocaleString();
}

/** For a table. */
export function pullRequestCell(pull: PullRequestView | null): Span {
  return pull
    ? { text: `#${pull.url.split('/').at(-1) ?? ''} ${standingOf(pull)}`, color: colorOf(pull) }
    : '-';
}

/** What there is to say beyond its standing. */
export function pullRequestNotes({ state, failed, unread, needsYou, readAt }: PullRequestView): string[] {
  return [
    ...(state === 'open' && failed.length > 0
      ? [`Failed: ${failed.map((name) => oneLine(name, 60)).join(', ')}`]
      : []),
    ...(unread
      ? [
          unread.message +
            (unread.until ? ` That is at ${timeOf(unread.until)}.` : '') +
            (readAt ? ` It was last read at ${timeOf(readAt)}.` : ''),
        ]
      : []),
    ...(needsYou?.split('\n') ?? []),
  ];
}

/** Leaves out what the team's `reason`, which is shown above, has said. */
export function pullRequestLines(pull: PullRequestView, reason: string | null): Line[] {
  const rest = pull.needsYou?.replace(reason?.replace('\n', ' ') ?? '', '').trim() ?? '';
  return [
    `Pull request: ${pull.url}`,
    ['  ', { text: standingOf(pull), color: colorOf(pull) }],
    ...pullRequestNotes({ ...pull, needsYou: rest === '' ? null : rest }).map((note) => `  ${note}`),
  ];
}
