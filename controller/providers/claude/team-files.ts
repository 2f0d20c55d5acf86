import { existsSync, mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import { readJson, replaceFile } from '../../support/files';
import { namesIn } from '../../support/folders';
import type { Environment } from '../../support/programs';
import { asFields } from '../log-format';
import type { ChannelPlace, SharedTask } from '../team-channel';
import { configFolder } from './status-file';

/** Claude Code numbers the tasks that members make, so these never collide with theirs. */
const TASK_PREFIX = 'wish-';

const teamFolder = ({ folder, name }: ChannelPlace): string => path.join(folder, 'teams', name);
const taskFolder = ({ folder, name }: ChannelPlace): string => path.join(folder, 'tasks', name);
const rosterFile = (place: ChannelPlace): string => path.join(teamFolder(place), 'config.json');

/** As Claude Code makes a file name of an id. */
function plain(name: string): string {
  return name.replace(/[^\w-]/g, '-');
}

function isOwn(place: ChannelPlace, teamId: string): boolean {
  return asFields(readJson(rosterFile(place))).genieTeamId === teamId;
}

function isTakenOver(place: ChannelPlace, teamId: string): boolean {
  return existsSync(rosterFile(place)) && !isOwn(place, teamId);
}

/** The settings with which a session uses its team's task list. */
export function sharedTaskList(name: string | null | undefined): object {
  return name ? { env: { CLAUDE_CODE_TASK_LIST_ID: name, CLAUDE_CODE_ENABLE_TODO_TOOLS: '1' } } : {};
}

export function placeFor(team: Team, member: Agent, env: Environment): ChannelPlace {
  const folder = configFolder(member, env);
  const usual = { folder, name: plain(team.name) };
  const aside = { folder, name: `${usual.name}-genie-${team.id.slice(0, 8)}` };
  if (isOwn(aside, team.id)) return aside;
  const isFree = !existsSync(teamFolder(usual)) && !existsSync(taskFolder(usual));
  return isFree || isOwn(usual, team.id) ? usual : aside;
}

export function showRoster(place: ChannelPlace, team: Team, members: Agent[]): void {
  if (isTakenOver(place, team.id)) return;
  const agentId = (member: Agent): string => `${member.name}@${place.name}`;
  const lead = members.find((member) => member.role === 'team-lead');
  writeIfChanged(rosterFile(place), {
    name: place.name,
    description: `The genie team "${team.name}", on the branch ${team.branch}`,
    genieTeamId: team.id,
    createdAt: team.createdAt.getTime(),
    ...(lead && { leadAgentId: agentId(lead) }),
    members: members.map((member) => ({
      agentId: agentId(member),
      name: member.name,
      agentType: member.role ?? 'general-purpose',
      provider: member.provider,
      cwd: member.cwd,
      joinedAt: member.createdAt.getTime(),
    })),
  });
  mkdirSync(taskFolder(place), { recursive: true, mode: 0o700 });
}

export function showTasks(place: ChannelPlace, teamId: string, tasks: SharedTask[]): void {
  if (isTakenOver(place, teamId)) return;
  const idOf = (id: string): string => `${TASK_PREFIX}${plain(id)}`;
  const fileOf = (name: string): string => path.join(taskFolder(place), name);
  const obsolete = new Set(
    namesIn(taskFolder(place)).filter((name) => name.startsWith(TASK_PREFIX) && name.endsWith('.json')),
  );
  for (const { id, subject, description, status, owner, blockedBy } of tasks) {
    obsolete.delete(`${idOf(id)}.json`);
    writeIfChanged(fileOf(`${idOf(id)}.json`), {
      id: idOf(id),
      subject,
      description,
      status,
      ...(owner !== undefined && { owner }),
      blocks: tasks.filter((other) => other.blockedBy.includes(id)).map((other) => idOf(other.id)),
      blockedBy: blockedBy.map(idOf),
    });
  }
  for (const name of obsolete) rmSync(fileOf(name), { force: true });
}

export function remove(place: ChannelPlace, teamId: string): void {
  if (isTakenOver(place, teamId)) return;
  for (const folder of [taskFolder(place), teamFolder(place)])
    rmSync(folder, { recursive: true, force: true });
}

function writeIfChanged(file: string, value: object): void {
  if (!isDeepStrictEqual(readJson(file), value)) replaceFile(file, `${JSON.stringify(value, null, 2)}\n`);
}
