import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { objectionTo } from '../../agents/approvals/policy';
import { providerRulesOf } from '../../agents/approvals/provider-rules';
import type { ReadingDependencies } from '../../agents/approvals/reading';
import { accessTo } from '../../domain/sandbox';
import type { ToolUse } from '../../domain/tool-use';
import type { Agent } from '../../entities/agent';
import { policyOf } from '../../state/sandboxes/places';
import type { MayRead } from './patch';

export type ReachDependencies = Omit<ReadingDependencies, 'decisions'>;

/** Agents see changes without a prompt, which must not open another repository to them. */
export function checkReach(reader: Agent | undefined, { workspace }: { workspace: string }): void {
  if (!reader || reader.workspace === workspace) return;
  throw new GenieError(
    'forbidden',
    'An agent may not see the changes in another repository. Ask the person you work for to show them.',
  );
}

/** An agent sees no file that its deny rules or its sandbox close to it, in whichever checkout that file is. */
export function readableBy(
  { rules, paths, files }: ReachDependencies,
  reader: Agent | undefined,
  top: string,
): MayRead {
  if (!reader) return () => true;
  const deny = [
    ...rules.of(reader).deny,
    ...(reader.options.homeDeny ?? []),
    ...providerRulesOf(files, reader),
  ];
  const policy = reader.options.sandbox && policyOf(paths, reader.id);
  const scope = { cwd: top, workspace: reader.workspace, options: reader.options };
  return (file) => {
    const places = [top, reader.workspace].map((root) => path.join(root, file));
    const call: ToolUse = { tool: 'Read', input: {}, files: { access: 'Read', paths: places } };
    const isHidden = policy && places.some((place) => accessTo(policy, place) === 'none');
    return !isHidden && objectionTo(call, deny, scope) === null;
  };
}
