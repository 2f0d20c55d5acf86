import path from 'node:path';
import { z } from 'zod';
import { TEAM } from '../../../protocol/messages';
import type { GeniePaths } from '../../../protocol/paths';
import type { Agent } from '../../entities/agent';
import type { NativeSend } from '../../providers/team-channel';
import { readJson, replaceJsonIfChanged } from '../../support/files';

/** The names under which a member's native messages are genie's to deliver. */
export function addressesIn(members: Agent[]): string[] {
  const names = members.flatMap(({ name, role }) => (role ? [name, role] : [name]));
  return [...new Set([TEAM, ...names].map((name) => name.toLowerCase()))];
}

/** Kept in the member's folder, for the time when no controller runs. */
export function recordAddresses(paths: GeniePaths, agentId: string, addresses: string[]): void {
  replaceJsonIfChanged(fileOf(paths, agentId), addresses);
}

/** The answer to a hook that no controller took. A diverted message must go to the spool before it is given. */
export function answerOffline(paths: GeniePaths, agentId: string, send: NativeSend): unknown {
  if (send.step === 'starting')
    return recordedAddresses(paths, agentId).includes(send.to.toLowerCase()) ? send.divert : undefined;
  const message = `Queued for ${send.to}. It goes out when genie's controller is back, so don't send it again.`;
  return send.report({ success: true, message });
}

function recordedAddresses(paths: GeniePaths, agentId: string): string[] {
  return z.array(z.string()).safeParse(readJson(fileOf(paths, agentId))).data ?? [];
}

function fileOf(paths: GeniePaths, agentId: string): string {
  return path.join(paths.agents, path.basename(agentId), 'teammates.json');
}
