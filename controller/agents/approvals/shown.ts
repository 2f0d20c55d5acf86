import path from 'node:path';
import type { Dialog, Observation } from '../../domain/provider-signals';
import type { ToolUse } from '../../domain/tool-use';
import { squash } from '../../support/squash';
import type { Sight } from './permission';
import { subjectOf } from '../../state/approvals/view';

/**
 * Which of an agent's pending calls a dialog is about. Hooks name no dialog, and subagents can queue several.
 * The longest match wins, since `ls` is also in the dialog for `ls; rm x`; of equals, the oldest.
 */
export function shownAmong<T extends { call: ToolUse }>(pending: T[], dialog: Dialog | null): T | undefined {
  if (dialog?.reason !== 'approval') return undefined;
  // A long command or a diff can push what would identify it off the screen.
  if (pending.length === 1) return pending[0];
  const screen = squash(dialog.text);
  const signOf = ({ call }: T): string =>
    squash(call.files ? path.basename(call.files.paths[0] ?? '') : subjectOf(call));
  return pending
    .filter((candidate) => screen.includes(signOf(candidate)))
    .sort((one, other) => signOf(other).length - signOf(one).length)[0];
}

/** What an observation shows, as far as one of the pending requests is concerned. */
export function sightOf<T extends { call: ToolUse }>(request: T, pending: T[], seen: Observation): Sight {
  const shown = shownAmong(pending, seen.dialog);
  if (shown) return shown === request ? 'own-dialog' : 'other-request';
  if (seen.state === 'unknown' || seen.state === 'waiting') return 'covered';
  return seen.state === 'resting' ? 'resting' : 'busy';
}

/** Hooks about one call do not all repeat its whole input. */
export function isSameCall(one: ToolUse, other: ToolUse): boolean {
  return one.tool === other.tool && one.subagent === other.subagent && subjectOf(one) === subjectOf(other);
}
