import { existsSync, mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import { readJson, replaceJsonIfChanged } from '../../support/files';
import type { Environment } from '../../support/programs';
import { asFields } from '../../domain/log-format';
import type { ChannelPlace, SharedTask } from '../team-channel';
import { configFolder } from './status-file';
import { writeTasks } from './task-list';

const teamFolder = ({ folder, name }: ChannelPlace): string => path.join(folder, 'teams', name);
const taskFolder = ({ folder, name }: ChannelPlace): string => path.join(folder, 'tasks', name);
const rosterFile = (place: ChannelPlace): string => path.join(teamFolder(place), 'config.json');

/** Turns an id into a file name, as Claude Code does. */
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
  replaceJsonIfChanged(rosterFile(place), {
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
  writeTasks(taskFolder(place), tasks);
}

export function remove(place: ChannelPlace, teamId: string): void {
  if (isTakenOver(place, teamId)) return;
  for (const folder of [taskFolder(place), teamFolder(place)])
    rmSync(folder, { recursive: true, force: true });
}
