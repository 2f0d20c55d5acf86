import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { shellQuote } from '../../../../protocol/text';
import { mayAccess } from '../../../domain/sandbox-files';
import type { ToolUse } from '../../../domain/tool-use';
import { followLinks, isWithin, replaceFileQuickly } from '../../../support/files';
import { LEAVE_MARK, PASSES, type BridgeSandbox, type BridgeSpec } from '../wire';

/** Null for a call that runs no command and touches no file. */
export function sideOf({ command, files }: ToolUse, sandbox: BridgeSandbox): 'inside' | 'outside' | null {
  if (command !== undefined) return command.includes(LEAVE_MARK) ? 'outside' : 'inside';
  if (!files) return null;
  const isOwn = (file: string): boolean => isWithin(followLinks(sandbox.outputs), followLinks(file));
  const paths = files.paths.filter((file) => files.access === 'Edit' || !isOwn(file));
  return mayAccess({ ...files, paths }, sandbox.policy) ? 'inside' : 'outside';
}

/** Without its shell, an agent would take the system's. */
export function hasShell({ shell }: BridgeSandbox): boolean {
  return existsSync(shell);
}

/** What an agent whose shell can't be chosen runs in place of a command. */
export function wrapped({ sandbox, wrapsCommands }: BridgeSpec, { command }: ToolUse): string | undefined {
  return sandbox && wrapsCommands && command !== undefined
    ? `${shellQuote(sandbox.shell)} -c ${shellQuote(command)}`
    : undefined;
}

/** Lets the shell run an allowed command outside, if it has asked for that. */
export function givePass({ sandbox, folder }: BridgeSpec, { command }: ToolUse): void {
  if (sandbox && command?.includes(LEAVE_MARK))
    replaceFileQuickly(path.join(folder, PASSES, `${randomUUID()}.sh`), command.trim());
}

export function dropPasses({ folder }: BridgeSpec): void {
  rmSync(path.join(folder, PASSES), { recursive: true, force: true });
}
