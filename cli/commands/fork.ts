import path from 'node:path';
import type { Params } from '../../protocol/methods';
import type { ForkResult } from '../../protocol/methods/forks';
import { ageOf } from '../../protocol/report';
import { oneLine } from '../../protocol/text';
import { providerOption } from '../arguments';
import { command, TEAM_FIRST, type Family } from '../command';
import { newRequestId, type Session } from '../session';
import { printSpawned } from '../spawned';
import { table } from '../table';

type ForkFlags = Pick<Params<'forks/create'>, 'at' | 'provider' | 'model' | 'team'>;

const PROMPT_WIDTH = 60;
const SLOW_MS = 5000;
/** Genie learns its name only with the first turn. */
const KEPT_MODEL = "the conversation's own";

const CONVERSATIONS: Record<ForkResult['conversation'], string> = {
  copied: 'copied',
  'handed-over': 'a hand-over, made from the transcript',
  none: 'none, since there was no turn yet',
};

export const register: Family = (program, session) => {
  command(
    program,
    'fork <agent> [name]',
    "start a new agent in its own worktree, with an agent's files and conversation",
    'fork engineer other-way',
    'fork engineer --provider codex',
  )
    .option('--at <id>', "as they were before that turn (see 'genie checkpoints')")
    .addOption(providerOption('--provider <provider>', 'another provider gets a hand-over'))
    .option('--model <model>', "the provider's model")
    .option(...TEAM_FIRST)
    .action(async (agent: string, name: string | undefined, flags: ForkFlags) => {
      const request = { ...flags, requestId: newRequestId(), agent, name, env: session.env };
      const result = await session.request('forks/create', request);
      const { name: source, at } = result.forkedFrom;
      printSpawned(session.out, result, {
        ...(result.conversation === 'copied' && { Model: result.agent.model ?? KEPT_MODEL }),
        'Forked from': at === null ? source : `${source}, at the checkpoint ${at}`,
        Conversation: CONVERSATIONS[result.conversation],
      });
    });

  const adopt = command(
    program,
    'adopt [session]',
    'list the conversations that began outside genie, or take one over',
    'adopt',
    'adopt 5310cd42 --name fixer',
  )
    .option('--name <name>', "the agent's name (default: adopted)")
    .action(async (id: string | undefined, { name }: { name?: string }) => {
      if (id === undefined && name !== undefined) adopt.error('--name is for one conversation: give its id');
      if (id === undefined) return list(session);
      const waiting = 'Still at it. Codex lets go of a conversation a minute after you have left it.';
      const slow = setTimeout(() => session.out.hint(waiting), SLOW_MS).unref();
      const request = { requestId: newRequestId(), session: id, name, env: session.env };
      const result = await session.request('adoptions/create', request).finally(() => clearTimeout(slow));
      printSpawned(session.out, result, {
        Model: result.agent.model ?? KEPT_MODEL,
        Folder: result.agent.cwd,
      });
    });
};

async function list(session: Session): Promise<void> {
  const found = await session.request('adoptions/list', { env: session.env });
  const now = Date.now();
  session.out.result(found, () =>
    found.length === 0
      ? ['No conversation in this repository began outside genie.']
      : table(
          ['SESSION', 'PROVIDER', 'LAST USED', 'STATE', 'FOLDER', 'FIRST PROMPT'],
          found.map((one) => [
            one.session,
            one.provider,
            `${ageOf(one.updatedAt, now)} ago`,
            one.isOpen ? { text: 'open', color: 'yellow' } : 'closed',
            path.relative(process.cwd(), one.cwd) || '.',
            oneLine(one.prompt, PROMPT_WIDTH),
          ]),
        ),
  );
  if (found.length > 0) session.out.hint("Take one over with 'genie adopt <session>'.");
}
