import path from 'node:path';
import { z } from 'zod';
import { canonical } from '../../../protocol/paths';
import { namesIn } from '../../support/folders';
import { lastLineOf } from '../../support/log-file';
import type { ProcessEntry } from '../../system/processes/entry';
import { lockHolders } from '../../system/processes/lock-holders';
import { listProcesses } from '../../system/processes/table';
import type { StoredConversations } from '../stored-conversations';
import { rolloutsIn } from './transcript-files';
import { codexHome } from './user-config';

/** The shared daemon keeps a conversation for a minute after its last terminal has left. */
const DAEMON = / --managed-daemon\b/;
const TERMINAL = /^\S*codex(?! app-server| --no-daemon| resume \S+ --no-daemon)( |$)/;

const contextSchema = z.object({
  type: z.literal('turn_context'),
  payload: z.object({ approval_policy: z.unknown(), sandbox_policy: z.object({ type: z.string() }) }),
});

export const codexStored: StoredConversations = {
  logs: (env) => rolloutsIn(codexHome(env)),

  subagentMark: /"parent_thread_id": ?"|"source": ?\{/,

  async modeOf(file) {
    const context = (await lastLineOf(file, contextSchema))?.payload;
    const sandbox = context?.sandbox_policy.type;
    if (sandbox === 'danger-full-access') return 'bypassPermissions';
    return sandbox === 'workspace-write' && context?.approval_policy !== 'untrusted'
      ? 'acceptEdits'
      : undefined;
  },

  async holds(env) {
    const locks = canonical(path.join(codexHome(env), 'thread-writer-locks'));
    const holders = await lockHolders(namesIn(locks).map((name) => path.join(locks, name)));
    const processes = holders.size > 0 ? await listProcesses() : [];
    return (session, cwd) => {
      const pid = holders.get(path.join(locks, `${session}.lock`));
      if (pid === undefined) return undefined;
      const holder = processes.find((entry) => entry.pid === pid);
      const isLeft = DAEMON.test(holder?.command() ?? '') && !processes.some((one) => isTerminalIn(one, cwd));
      return isLeft ? 'closing' : 'open';
    };
  },
};

/** The daemon does not tell whose a conversation is, so any of its terminals in that folder may have it. */
function isTerminalIn(entry: ProcessEntry, cwd: string): boolean {
  return TERMINAL.test(entry.command()) && (entry.folder() ?? cwd) === cwd;
}
