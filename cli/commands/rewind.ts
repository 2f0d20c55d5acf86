import { GenieError } from '../../protocol/errors';
import { referenceTo } from '../../protocol/hosts';
import type { RewindCommit, RewindPlan, RewindResult } from '../../protocol/methods/rewinds';
import { oneLine } from '../../protocol/text';
import { command, TEAM_FIRST, type Family } from '../command';
import type { Line } from '../output';
import { newRequestId } from '../session';

const VERBS = { added: 'restore', modified: 'revert', renamed: 'revert', deleted: 'delete' };

interface Flags {
  to: string;
  force?: boolean;
  team?: string;
}

export const register: Family = (program, session) => {
  command(
    program,
    'rewind <agent>',
    "put an agent's files, commits and conversation back to before a turn",
    'rewind engineer --to 3f9a1c2e',
  )
    .requiredOption('--to <id>', "a checkpoint, from 'genie checkpoints'")
    .option('--force', 'also in a shared folder, or over commits that were pushed or merged')
    .option(...TEAM_FIRST)
    .action(async (agent: string, { to, force, team }: Flags) => {
      const { out } = session;
      try {
        const result = await session.request('rewinds/run', {
          requestId: newRequestId(),
          agent,
          team,
          to,
          force,
        });
        for (const warning of result.warnings) out.warn(warning);
        out.result({ ok: true, ...result }, () => resultLines(result));
      } catch (error) {
        if (!(error instanceof GenieError) || error.code !== 'needs_force') throw error;
        const plan = error.details.plan as RewindPlan;
        if (!out.json) {
          for (const warning of plan.warnings) out.warn(warning);
          out.result(null, () => [
            `A rewind of "${plan.agent.name}" to ${plan.to} would:`,
            ...changeLines(plan),
          ]);
        }
        throw error;
      }
    });
};

function resultLines(result: RewindResult): Line[] {
  const { agent, to, undo } = result;
  return [
    `Rewound "${agent.name}" to ${to}:`,
    ...changeLines(result),
    `Undo it with 'genie rewind ${referenceTo(agent)} --to ${undo}'.`,
  ];
}

function changeLines({ files, commits, restoredCommits, conversation }: RewindPlan): Line[] {
  const commitLine =
    (verb: string) =>
    ({ id, subject }: RewindCommit): string =>
      `  ${verb} commit ${id.slice(0, 8)} ${oneLine(subject, 100)}`;
  return [
    ...files.map(({ change, path }) => `  ${VERBS[change]} ${path.replaceAll('\n', '\\n')}`),
    ...(files.length === 0 ? ['  change no file'] : []),
    ...commits.map(commitLine('drop')),
    ...restoredCommits.map(commitLine('restore')),
    conversation === 'rewound'
      ? '  put the conversation back'
      : "  tell the model what was undone, since its conversation can't be put back",
  ];
}
