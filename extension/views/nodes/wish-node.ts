import path from 'node:path';
import * as vscode from 'vscode';
import type { AgentView } from '../../../protocol/agents';
import type { TaskView, TeamStatus } from '../../../protocol/runs';
import type { TeamView } from '../../../protocol/teams';
import { oneLine } from '../../../protocol/text';
import { groupLabel, groupOrder, teamOfWish, type WishCheck } from '../../../protocol/wishes';
import type { Model } from '../../model/model';
import type { KnownWish } from '../../model/wishes';
import { providerLabel } from '../../wording/agent';
import { gistWithEnd } from '../../wording/gist';
import { codeBlock, codeSpan } from '../../wording/inert';
import { dotted, spoken } from '../../wording/line';
import { withConcerns } from '../../wording/team';
import { lookOfTask, lookOfWish } from '../../wording/wish';
import { iconOf, TreeNode } from './node';

const TITLE_WIDTH = 100;
const MAX_PROBLEMS = 5;

type Group = WishCheck['groups'][number];

export class WishNode extends TreeNode {
  readonly team: TeamView | undefined;
  private readonly status: TeamStatus | undefined;
  private readonly place: string | undefined;

  /** `isOneOfMany` folds it up while nobody works on it. */
  constructor(
    readonly wish: KnownWish,
    model: Model,
    private readonly isOneOfMany: boolean,
  ) {
    const teams = model.teams.filter(({ workspace }) => workspace === wish.workspace);
    const team = teamOfWish(teams, wish.slug);
    const status = team && model.run(team.name);
    const members = model.agents.filter((agent) => agent.team === team?.name);
    const tasks = new Map(status?.groups.map((task) => [task.id, task]));
    const written = new Map(wish.groups.map((group) => [group.id, group]));
    // The file may have changed since its team froze it.
    const groups = [...new Set([...written.keys(), ...tasks.keys()])].map(
      (id) => new GroupNode(wish, { id, group: written.get(id), task: tasks.get(id) }, team, members, status),
    );
    const fixes = (status?.fixes ?? []).map(
      (task) => new GroupNode(wish, { id: task.id, task, isFix: true }, team, members, status),
    );
    super(`wish:${wish.file}`, [...groups, ...fixes]);
    this.team = team;
    this.status = status;
    this.place = model.workspaces.length > 1 ? path.basename(wish.workspace) : undefined;
  }

  render(): vscode.TreeItem {
    const { wish, team, status } = this;
    const title = oneLine(wish.title, TITLE_WIDTH);
    const look = lookOfWish(wish, status);
    const isRunning = team !== undefined && team.phase !== 'done';
    const item = this.item(title);
    if (this.isOneOfMany && !isRunning && this.children.length > 0)
      item.collapsibleState = vscode.TreeItemCollapsibleState.Collapsed;
    item.description = dotted(this.place, look.words);
    item.iconPath = iconOf(look);
    const problems = wish.diagnostics
      .slice(0, MAX_PROBLEMS)
      .map(({ line, message }) => `Line ${line}: ${message}`);
    item.tooltip = tooltipOf(
      wish.isUnlisted
        ? 'Its file is not among the wishes. The team goes on with its own copy.'
        : codeSpan(path.relative(wish.checkout, wish.file)),
      team && `Team ${codeSpan(team.name)}`,
      status?.reason && codeBlock(gistWithEnd(status.cause ?? status.reason)),
      problems.length > 0 && codeBlock(problems.join('\n')),
    );
    item.accessibilityInformation = { label: `${title}, wish, ${spoken(item.description)}` };
    item.contextValue = `wish.${team?.phase ?? 'new'}${wish.isUnlisted ? ' unlisted' : ''}`;
    item.command = opening(wish, team);
    return item;
  }
}

/** A group as it is written, as it runs, or both. */
interface Part {
  id: string;
  group?: Group;
  task?: TaskView;
  isFix?: true;
}

export class GroupNode extends TreeNode {
  readonly agent: AgentView | undefined;
  private readonly concerns: string[];

  constructor(
    private readonly wish: KnownWish,
    readonly part: Part,
    readonly team: TeamView | undefined,
    members: AgentView[],
    status: TeamStatus | undefined,
  ) {
    super(`${part.isFix ? 'fix' : 'group'}:${wish.file}#${part.id}`);
    this.agent = members.find(({ name }) => name === part.task?.agent);
    this.concerns = (status?.concerns ?? []).filter(({ group }) => group === part.id).map(({ text }) => text);
  }

  render(): vscode.TreeItem {
    const { id, group, task, isFix } = this.part;
    const title = oneLine(group?.title ?? task?.title ?? '', TITLE_WIDTH);
    const look = task
      ? withConcerns(
          lookOfTask(task, this.agent, this.team?.phase),
          this.concerns.length,
          task.state === 'merged',
        )
      : { icon: 'circle-small', words: group ? groupOrder(group) : '' };
    const name = isFix ? title : groupLabel({ id, title });
    const item = this.item(isFix ? title : `${id}. ${title}`);
    const provider = group?.provider && providerLabel(task?.provider ?? group.provider);
    item.description = dotted(look.words, provider);
    item.iconPath = iconOf(look);
    item.tooltip = tooltipOf(
      codeSpan(name),
      task?.state === 'blocked' && task.detail && codeBlock(gistWithEnd(task.detail)),
      this.concerns.length > 0 && codeBlock(this.concerns.join('\n')),
      group &&
        group.checks.length > 0 &&
        ['Validation:', ...group.checks.map((check) => codeBlock(check))].join('\n'),
    );
    item.accessibilityInformation = {
      label: [name, ...look.words.split(' · '), provider].filter(Boolean).join(', '),
    };
    const state = task && this.team?.phase !== 'done' ? task.state : 'still';
    item.contextValue = `group.${state}${this.agent ? ' staffed' : ''}`;
    item.command = opening(this.wish, this.team, group?.line);
    return item;
  }
}

function tooltipOf(...paragraphs: (string | false | null | undefined)[]): vscode.MarkdownString {
  return new vscode.MarkdownString(paragraphs.filter(Boolean).join('\n\n'));
}

function opening({ file, isUnlisted }: KnownWish, team: TeamView | undefined, line?: number): vscode.Command {
  if (isUnlisted) return { title: 'Open Team', command: 'genie.openTeam', arguments: [team?.id] };
  const options = line === undefined ? {} : { selection: new vscode.Range(line - 1, 0, line - 1, 0) };
  return { title: 'Open Wish', command: 'vscode.open', arguments: [vscode.Uri.file(file), options] };
}
