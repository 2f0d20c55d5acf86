import path from 'node:path';
import { SANDBOX_GONE } from '../../../domain/sandbox';
import type { ToolUse } from '../../../domain/tool-use';
import { followLinks, isWithin } from '../../../support/files';
import type { BridgeSpec } from '../wire';
import { hasShell, sideOf } from './sandbox';

/** `pass` leaves a call to the agent's own configuration. `allow` also answers the question that this may raise. */
export type Course = 'pass' | 'allow' | 'ask' | { refusal: string };

/** These do nothing by themselves: what a subagent or a skill leads to is checked in its turn. */
const HARMLESS = ['Internal', 'Agent', 'Skill'];
/** Hidden files hold git's and the agents' settings, and so does this one. */
const SETTINGS = /(^|\/)(\.|opencode\.jsonc?$)/;

/**
 * What becomes of a call that no deny rule stops. `isAsked`: the agent itself asks about it.
 * `isDoubted`: a rule wants a person to look.
 */
export function courseFor(
  { mode, isReadOnly, guard, asksAboutReads, cwd, attachments, sandbox, wrapsCommands }: BridgeSpec,
  call: ToolUse,
  { isAsked, isDoubted }: { isAsked: boolean; isDoubted: boolean },
): Course {
  const onlyLooks = call.files?.access === 'Read' || HARMLESS.includes(call.tool);
  const edits = call.files?.access === 'Edit';
  if (call.command === '' || (edits && call.files?.paths.length === 0))
    return { refusal: "This call names no command or file that genie can check. Keep to the tool's schema." };
  if (isReadOnly && !onlyLooks)
    return { refusal: 'You are read-only. Use only the tools that read and search files.' };
  if (mode === 'plan' && edits)
    return { refusal: 'You are in plan mode. Change no file, and end your turn with your plan.' };
  if (sandbox && call.command !== undefined && !hasShell(sandbox)) return { refusal: SANDBOX_GONE };
  const ask: Course =
    mode === 'dontAsk'
      ? { refusal: 'This needs an approval, and in your permission mode nobody is asked.' }
      : 'ask';
  if (isDoubted) return ask;
  const isAttached = (file: string): boolean => isWithin(attachments, followLinks(file));
  if (call.tool === 'Read' && call.files?.paths.every(isAttached)) return 'allow';
  // It does not ask about a command that its gate has wrapped.
  if (sandbox && wrapsCommands && isAsked && call.command !== undefined) return ask;
  const side = sandbox && sideOf(call, sandbox);
  // Plan mode is there to keep it from changing anything.
  if (side) return side === 'inside' && (mode !== 'plan' || onlyLooks) ? 'allow' : ask;
  if (mode === 'bypassPermissions' || call.tool.startsWith('mcp__genie__')) return 'allow';
  if (mode === 'acceptEdits' && edits && areOrdinaryFiles(call.files?.paths ?? [], cwd)) return 'allow';
  if (!isAsked) return mode === 'own' || onlyLooks ? 'pass' : ask;
  // But for genie's policy, it would not have asked about these.
  return guard === 'policy' && !asksAboutReads && (onlyLooks || (mode === 'own' && call.tool === 'WebSearch'))
    ? 'allow'
    : ask;
}

function areOrdinaryFiles(files: string[], cwd: string): boolean {
  const isOrdinary = (file: string): boolean =>
    isWithin(cwd, file) && !SETTINGS.test(path.relative(cwd, file));
  return files.every((file) => isOrdinary(file) && isOrdinary(followLinks(file)));
}
