import { GenieError } from '../../../protocol/errors';
import { methodsWith, type MethodName } from '../../../protocol/methods';
import type { Caller } from '../../../protocol/methods/define';
import { canonical } from '../../../protocol/paths';
import { isWithin } from '../../support/files';

/** The agent whose sandbox a connection comes from. */
export interface Peer {
  id: string;
  cwd: string;
}

/** What an agent's git needs, and its verbs besides the methods that name them. */
const SUPPORTING: MethodName[] = [
  'controller/status',
  'agents/lines',
  'agents/resumeAll',
  'budgets/get',
  'chat/wait',
  'commits/sign',
  'runs/wait',
  'runs/green',
  'transcripts/select',
  'transcripts/page',
  'transcripts/pane',
  'transcripts/wait',
];

/** Outside a sandbox, an agent's other commands raise a permission prompt. Inside, nothing does, so they are refused. */
const OPEN = new Set([...methodsWith('agentVerb').map(([name]) => name), ...SUPPORTING]);

/** These read a file that may be named by a relative path. No other method starts from a folder that the agent chose. */
const TAKES_PATHS = /^(wishes\/check$|transcripts\/)/;

/** The caller of a request from a sandbox, whatever it claims to be. Throws for a method that is closed to it. */
export function confinedCaller(peer: Peer, method: MethodName, claimed: Caller): Caller {
  if (!OPEN.has(method)) {
    throw new GenieError(
      'forbidden',
      `An agent may not use this command (${method}) from its sandbox. Ask the person you work for to run it.`,
    );
  }
  const cwd = TAKES_PATHS.test(method) ? canonical(claimed.cwd) : peer.cwd;
  return { kind: 'cli', session: peer.id, cwd: isWithin(peer.cwd, cwd) ? cwd : peer.cwd };
}
