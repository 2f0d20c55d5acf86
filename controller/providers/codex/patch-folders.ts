import { createHash } from 'node:crypto';
import type { HookPayload } from '../hook-payload';

const MAX_REMEMBERED = 500;

const folders = new Map<string, string | undefined>();

/**
 * The folder that a patch's paths start from. After `cd` or with `workdir`, only the patch's first hook names it.
 * The request for permission names the agent's own folder, where other files may have the same names.
 */
export function folderOfPatch(payload: HookPayload, patch: string): string | undefined {
  const { hook_event_name: event, session_id: session, agent_id: subagent, cwd } = payload;
  const key = createHash('sha1')
    .update(JSON.stringify([session, subagent, patch]))
    .digest('hex');
  if (event !== 'PreToolUse') return folders.get(key) ?? cwd;
  folders.delete(key);
  folders.set(key, cwd);
  const [oldest = ''] = folders.keys();
  if (folders.size > MAX_REMEMBERED) folders.delete(oldest);
  return cwd;
}
