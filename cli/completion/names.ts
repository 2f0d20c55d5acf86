import type { Request } from '../../protocol/client';
import { pause } from '../../protocol/dial';
import type { Session } from '../session';
import type { Candidate, Names } from './candidates';

/** A Tab must not hang on a controller that does. */
const PATIENCE_MS = 3000;
/** A name is put on the command line as it is, so one that would need quoting is not offered. */
const PLAIN = /^[\p{L}\p{N}_][\p{L}\p{N}_.@+/-]*$/u;

type Lookup = (request: Request) => Promise<Candidate[]>;

const agents: Lookup = async (request) =>
  (await request('agents/list', {})).map(({ name, activity, status }) => ({
    word: name,
    about: activity ?? status,
  }));
const teams: Lookup = async (request) =>
  (await request('teams/list', {})).map(({ name, phase }) => ({ word: name, about: phase }));
const roles: Lookup = async (request) =>
  (await request('roles/list', {})).map(({ name, description }) => ({ word: name, about: description }));
const wishes: Lookup = async (request) =>
  (await request('wishes/list', {})).map(({ slug, title }) => ({ word: slug, about: title }));
const approvals: Lookup = async (request) =>
  (await request('report/everywhere', {})).approvals.map((approval) => ({
    word: approval.id,
    about: `${approval.agent_name}: ${approval.tool_name}`,
  }));
const trashed: Lookup = async (request) =>
  (await request('rescue/list', { all: true })).map(({ name, unsaved }) => ({
    word: name,
    about: unsaved ?? '',
  }));

/** By placeholder or, where that means different things, by command and placeholder. */
const LOOKUPS: Record<string, Lookup> = {
  agent: agents,
  link: agents,
  team: teams,
  'agent|team': async (request) => [...(await agents(request)), ...(await teams(request))],
  role: roles,
  wish: wishes,
  'slug|path': wishes,
  'spawn name': roles,
  'restore name': trashed,
  'resolve id': approvals,
};

/** Asks a controller that runs. A Tab never starts one. */
export function namesFrom(session: Session): Names {
  return async (placeholder, command) => {
    const lookup = LOOKUPS[`${command.name()} ${placeholder}`] ?? LOOKUPS[placeholder];
    const client = lookup && (await session.connectIfRunning(process.cwd()));
    if (!client) return [];
    const found = await Promise.race([lookup(client.request), pause(PATIENCE_MS)]).catch(() => undefined);
    return (found ?? []).filter(({ word }) => PLAIN.test(word));
  };
}
