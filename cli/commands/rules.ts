import { GenieError } from '../../protocol/errors';
import type { KeptRule } from '../../protocol/methods/rules';
import { command, group, type Family } from '../command';
import type { Line } from '../output';
import { table } from '../table';

const NONE = 'No deny rule is kept beyond those in the settings and profiles.';

export const register: Family = (program, session) => {
  const rules = group(
    program,
    'rules',
    'remove your allow rules, and lift deny rules that outlast their files',
    'rules list',
  );

  command(rules, 'allowed', 'list your own allow rules that hold in this repository', 'rules allowed').action(
    async () => {
      const allowed = await session.request('rules/allowed', {});
      const rows = allowed.map(({ rule, repository }) => [rule, scopeOf(repository)]);
      session.out.result(allowed, () =>
        allowed.length > 0
          ? [...table(['RULE', 'FOR'], rows), "Remove one with 'genie rules remove <rule>'."]
          : ['Your settings have no allow rule for this repository.'],
      );
    },
  );

  command(rules, 'remove', 'take allow rules out of your settings', "rules remove 'Bash(npm test:*)'")
    .alias('rm')
    .argument('<rules...>', "as 'genie rules allowed' shows them")
    .action(async (named: string[]) => {
      const { removed } = await session.requestOnce('rules/remove', { rules: named });
      session.out.result({ ok: true, removed }, () =>
        removed.map(({ rule, repository }) => `Removed ${rule} for ${scopeOf(repository)}`),
      );
    });

  command(
    rules,
    'list',
    'list the deny rules that agents keep although their files have lost them',
    'rules list',
  )
    .alias('ls')
    .action(async () => {
      const kept = await session.request('rules/kept', {});
      session.out.result(kept, () => (kept.length > 0 ? listing(kept) : [NONE]));
    });

  command(
    rules,
    'lift',
    "lift kept deny rules for this repository's agents and teams",
    "rules lift 'Bash(git push:*)'",
    'rules lift --all',
  )
    .argument('[rules...]', "as 'genie rules list' shows them")
    .option('--all', 'lift every kept rule')
    .action(async (named: string[], { all = false }: { all?: boolean }) => {
      if (all === named.length > 0)
        throw new GenieError('usage', "Give either rules or --all. 'genie rules list' shows the kept ones.");
      const { lifted } = await session.requestOnce('rules/lift', all ? {} : { rules: named });
      session.out.result({ ok: true, lifted }, () =>
        lifted.length > 0 ? lifted.map(({ rule }) => `Lifted ${rule}`) : [NONE],
      );
    });
};

function scopeOf(repository: string | null): string {
  return repository === null ? 'every repository' : 'this repository';
}

function listing(kept: KeptRule[]): Line[] {
  const rows = kept.map(({ rule, agents, teams }) => [rule, agents.join(', '), teams.join(', ')]);
  return [...table(['RULE', 'AGENTS', 'TEAMS'], rows), "Lift one with 'genie rules lift <rule>'."];
}
