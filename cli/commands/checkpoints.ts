import { describeLeftOut, type CheckpointView, type Diff } from '../../protocol/checkpoints';
import { GenieError } from '../../protocol/errors';
import { oneLine, plural } from '../../protocol/text';
import { command, type Family } from '../command';
import type { Color, Line, Span } from '../output';
import { table } from '../table';
import { ageOf } from '../../protocol/report';

const COLORS: [start: RegExp, color: Color][] = [
  [/^(diff --git |--- ("?a\/|\/dev\/null)|\+\+\+ ("?b\/|\/dev\/null))/, 'bold'],
  [/^@@/, 'cyan'],
  [/^\+/, 'green'],
  [/^-/, 'red'],
];

export const register: Family = (program, session) => {
  command(
    program,
    'checkpoints',
    "list the saved states of an agent's files, one before each turn",
    'checkpoints engineer',
  )
    .argument('<agent>', 'its name or id')
    .option('--team <team>', 'look for the agent in this team')
    .action(async (agent: string, { team }: { team?: string }) => {
      const checkpoints = await session.request('checkpoints/list', { agent, team });
      session.out.result(checkpoints, () => listLines(checkpoints));
    });

  command(
    program,
    'diff',
    'show what an agent or a team has changed',
    'diff auth-fix',
    'diff engineer --turn 3f9c2a71',
  )
    .argument('<agent|team>', "an agent's name or id, or else a team's name")
    .option('--turn <id>', 'only what the turn after this checkpoint changed')
    .option('--team <team>', 'look for the agent in this team')
    .action(async (name: string, { turn, team }: { turn?: string; team?: string }) => {
      const ofTeam = (error: unknown): Promise<Diff> => {
        if (team !== undefined || !isNotFound(error)) throw error;
        return session.request('checkpoints/diff', { team: name, turn }).catch((other: unknown) => {
          throw isNotFound(other) && other.message.startsWith('There is no team') ? error : other;
        });
      };
      const diff = await session.request('checkpoints/diff', { agent: name, team, turn }).catch(ofTeam);
      for (const warning of diff.warnings) session.out.warn(warning);
      if (diff.files.length === 0) session.out.hint('No changes.');
      session.out.result(diff, () => diff.patch.split('\n').slice(0, -1).map(colored));
    });
};

function isNotFound(error: unknown): error is GenieError {
  return error instanceof GenieError && error.code === 'not_found';
}

function listLines(checkpoints: CheckpointView[]): Line[] {
  if (checkpoints.length === 0) return ['No checkpoints yet. One is taken before each turn.'];
  const now = Date.now();
  const rows = checkpoints.map((one): Span[] => [
    one.id,
    `${ageOf(one.at, now)} ago`,
    changesOf(one),
    one.reason === null
      ? `${one.isRewound ? '[rewound] ' : ''}${oneLine(one.prompt, 70)}`
      : { text: `(${one.reason})`, color: 'dim' },
  ]);
  const missed = checkpoints.flatMap(({ id, missed: why }) =>
    why === null ? [] : `The files of ${id} were not saved: ${why}`,
  );
  const leftOut = new Set(checkpoints.flatMap((one) => one.leftOut.map(describeLeftOut)));
  const notes = [
    ...missed,
    ...(leftOut.size > 0 ? [`Left out: ${oneLine([...leftOut].join(', '), 500)}`] : []),
  ];
  return [
    ...table(['ID', 'TAKEN', 'THE TURN CHANGED', 'PROMPT'], rows),
    ...(notes.length > 0 ? ['', ...notes] : []),
  ];
}

function changesOf({ files, reason, missed, areChangesKnown }: CheckpointView): Span {
  if (!areChangesKnown) return { text: missed === null ? 'not known' : 'not saved', color: 'yellow' };
  if (files.length === 0) return reason === null ? 'nothing' : '';
  const names = files.join(', ');
  return names.length <= 40 ? names : plural(files.length, 'file');
}

function colored(text: string): Span {
  const color = COLORS.find(([start]) => start.test(text))?.[1];
  return color ? { text, color } : text;
}
