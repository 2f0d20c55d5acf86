import { PROMPT_MODES } from '../../protocol/agents';
import type { Params } from '../../protocol/methods';
import type { RoleView } from '../../protocol/methods/roles';
import { choiceOption, providerOption } from '../arguments';
import { command, group, type Family } from '../command';
import type { Span } from '../output';
import { fields, table } from '../table';

const GLOBAL = ['--global', 'for every workspace'] as const;

export const register: Family = (program, session) => {
  const agents = group(program, 'agent', 'manage the roles and agents that can be spawned', 'agent ls');

  command(agents, 'ls', 'list what can be spawned', 'agent ls --json').action(async () => {
    const roles = await session.request('roles/list', {});
    for (const warning of new Set(roles.flatMap((role) => [role.problem ?? [], role.warnings].flat()))) {
      session.out.warn(warning);
    }
    session.out.result(roles, () =>
      table(['NAME', 'SOURCE', 'PROVIDER', 'MODEL', 'DESCRIPTION'], roles.map(rowOf)),
    );
  });

  command(agents, 'init <name>', "write an agent's identity files, to fill in", 'agent init librarian')
    .option(...GLOBAL)
    .action(async (name: string, { global }: { global?: boolean }) => {
      const { folder, created, kept } = await session.request('roles/init', { name, global });
      session.out.result({ ok: true, name, folder, created, kept }, () => [
        `The identity files of "${name}" are in ${folder}`,
        ...fields({
          ...(created.length > 0 && { Created: created.join(', ') }),
          ...(kept.length > 0 && { Kept: kept.join(', ') }),
        }),
      ]);
      session.out.hint(`Fill them in, then run 'genie spawn ${name}'.`);
    });

  command(
    agents,
    'register <name>',
    'give a name its identity folder, role or model',
    'agent register auditor --role reviewer --provider codex',
    'agent register librarian --dir ~/agents/librarian --global',
  )
    .option('--dir <folder>', 'the folder of its SOUL.md, HEARTBEAT.md and AGENTS.md')
    .option('--role <role>', 'the role that it builds on')
    .option('--model <model>', "the provider's model")
    .addOption(providerOption('--provider <provider>', 'the program to run'))
    .addOption(
      choiceOption(
        '--prompt-mode <mode>',
        "add to the provider's system prompt, or replace it",
        PROMPT_MODES,
      ),
    )
    .option(...GLOBAL)
    .action(async (name: string, flags: Omit<Params<'roles/register'>, 'name'>) => {
      const { agent, replaced, warnings } = await session.request('roles/register', { ...flags, name });
      for (const warning of warnings) session.out.warn(warning);
      session.out.result({ ok: true, ...agent, replaced, warnings }, () => [
        `Registered "${name}" ${flags.global ? 'for every workspace' : 'in this workspace'}${replaced ? ', in place of its earlier entry' : ''}.`,
        ...fields({
          Role: agent.role,
          Provider: agent.provider ?? 'default',
          Model: agent.model ?? 'default',
          Folder: agent.folder ?? 'none',
        }),
      ]);
      session.out.hint(`Start it with 'genie spawn ${name}'.`);
    });

  command(agents, 'unregister <name>', 'forget a registered name; its files stay', 'agent unregister auditor')
    .option('--global', 'the entry for every workspace')
    .action(async (name: string, { global }: { global?: boolean }) => {
      await session.requestOnce('roles/unregister', { name, global });
      session.out.result({ ok: true, name }, () => [`Unregistered "${name}".`]);
    });
};

function rowOf({ name, role, aliases, source, provider, model, description, problem }: RoleView): Span[] {
  const notes = role === name ? aliases : [`as ${role}`];
  return [
    notes.length > 0 ? `${name} (${notes.join(', ')})` : name,
    source.replace('registered-', 'registered '),
    provider ?? '-',
    model ?? '-',
    problem === null ? description : { text: 'Broken: see the warning', color: 'red' },
  ];
}
