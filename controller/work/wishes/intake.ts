import { GenieError } from '../../../protocol/errors';
import type { Caller } from '../../../protocol/methods/define';
import type { TrustView } from '../../../protocol/methods/workspace';
import { revealed } from '../../../protocol/text';
import { omittedIn, type Omission, type Wish, type WishGroup } from '../../../protocol/wishes';
import type { Team } from '../../entities/team';
import type { FrozenWish } from '../../entities/wish-run';
import { loadWish, type WishPlaces } from './files';

export interface AcceptedWish {
  frozen: FrozenWish;
  groups: Wish['groups'];
  reviewers: string[];
  warnings: string[];
  omissions: Omission[];
}

/** What the user has accepted, by a flag or a click. */
export interface Allowances {
  allowOutside?: boolean;
  allowOmitted?: boolean;
}

/** Reads a wish that is about to be run, and refuses one that is broken, would check the wrong tree or would leave something out. */
export async function acceptWish(
  checkouts: WishPlaces,
  cwd: string,
  reference: string,
  { allowOutside = false, allowOmitted = false }: Allowances,
): Promise<AcceptedWish> {
  const { slug, file, text, wish } = await loadWish(checkouts, cwd, reference);
  const { title, summary, context, groups, diagnostics, omissions, hasQaCriteria } = wish;
  const listed = (wanted: typeof diagnostics): string[] =>
    wanted.map(({ line, message }) => `${file}:${line}: ${message}`);
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  if (errors.length > 0) {
    throw new GenieError(
      'invalid_wish',
      `The wish can't be run until this is corrected:\n${listed(errors).join('\n')}`,
      { diagnostics },
    );
  }
  const outside = diagnostics.filter(({ code }) => code === 'validation-leaves-worktree');
  const omitted = omittedIn(wish);
  const refusal: string[] = [];
  if (outside.length > 0 && !allowOutside) {
    refusal.push(...listed(outside), 'Correct it or, if that is what you mean, add --allow-outside.');
  }
  if (omitted.length > 0 && !allowOmitted) {
    refusal.push(
      'Part of the wish would be left out:',
      ...listed(omitted),
      'Correct it or, to run the wish without that, add --allow-omitted.',
    );
  }
  if (refusal.length > 0) throw new GenieError('invalid_wish', refusal.join('\n'), { diagnostics });
  return {
    frozen: { slug, file, text, title, summary, context },
    groups,
    reviewers: hasQaCriteria ? ['reviewer', 'qa'] : ['reviewer'],
    warnings: listed(diagnostics),
    omissions,
  };
}

/**
 * Warns of the commands that a wish will run in an untrusted repository. They run without
 * trust, so each is shown whole.
 */
export function untrustedCommands(
  { state }: Pick<TrustView, 'state'>,
  groups: Pick<WishGroup, 'id' | 'checks'>[],
  { name, isSandboxed }: Pick<Team, 'name' | 'isSandboxed'>,
  caller: Caller,
): string[] {
  const commands = groups.flatMap(({ id, checks }) =>
    checks.map((check) => `  Group ${id}: ${revealed(check.trim()).replaceAll('\n', '\n    ')}`),
  );
  // The editor needs no warning, because it lists the commands before it asks whether to start.
  if (state === 'trusted' || caller.kind === 'editor' || commands.length === 0) return [];
  return [
    [
      `This repository is not trusted, but the wish will run these commands, ${isSandboxed ? 'in a sandbox' : 'with your rights and outside any sandbox'}:`,
      ...commands,
      `If you don't want that, run 'genie team done ${name}' now.`,
    ].join('\n'),
  ];
}
