import { LEAD_ROLE, type PermissionMode } from '../../../protocol/agents';
import type { Decision } from '../../../protocol/approvals';
import { GenieError } from '../../../protocol/errors';
import type { Asking, ApprovalDecisions } from './decisions';
import { parseRule } from '../../domain/rules/rule';
import type { Agent } from '../../entities/agent';
import type { Approval } from '../../entities/approval';
import { providerOf } from '../../providers/providers';
import type { Dialog } from '../../domain/provider-signals';
import type { ToolUse } from '../../domain/tool-use';
import type { Roles } from '../../config/roles/roles';
import type { Call } from '../../system/rpc/handlers';
import type { SettingsReader } from '../../config/settings/reader';
import { isWithin } from '../../support/files';
import { sameName } from '../../support/names';
import type { Teams } from '../../state/teams/teams';
import { breadthOf, breadthOfMode } from './modes';
import type { AgentRegistry } from '../../state/agents/registry';

/** What an answer does to a permission dialog. `widen` allows more than the one call. */
export type AnswerEffect = Decision | 'widen' | { keys: string };

function refuse(what: string, remedy = 'Ask the person you work for to do it.'): never {
  throw new GenieError('forbidden', `An agent may not ${what}. ${remedy}`);
}

export function checkPerson(actor: Agent | undefined, what: string): void {
  if (actor) refuse(what);
}

/** Throws if an ask rule, or doubt about a deny rule, has put this pending request before a person. */
export function checkNotDoubted(approval: Approval | undefined): void {
  if (approval?.rule && !approval.decision) refuse(`allow what the rule ${approval.rule} leaves to a person`);
}

/** Throws if the caller says that it is an agent. Nothing is looked up, because the database may not be open. */
export function checkCalledByPerson({ caller }: Call, what: string): void {
  if (caller.session !== undefined) refuse(what);
}

/** Throws unless the actor is a person or this team's own lead. */
export function checkLead(actor: Agent | undefined, team: string, what: string): void {
  if (!actor || (actor.role === LEAD_ROLE && actor.team === team)) return;
  refuse(`${what} in the team "${team}" unless it is its lead`, 'Ask that lead, or the person you work for.');
}

/** Throws if an agent chooses a mode that allows more than `bound` may do now. */
export function checkMode(
  actor: Agent | undefined,
  mode: PermissionMode | undefined,
  bound: Agent | undefined,
): void {
  if (actor && mode && bound && breadthOfMode(mode) > breadthOf(bound))
    refuse(`choose the permission mode ${mode}, which allows more than "${bound.name}" may do now`);
}

/** What agents may have the controller do: some things freely, some with an approval, some never. */
export class Rights {
  constructor(
    private readonly deps: {
      registry: AgentRegistry;
      teams: Teams;
      settings: SettingsReader;
      roles: Roles;
      decisions: ApprovalDecisions;
    },
  ) {}

  /** A child that has more rights than its parent needs an approval. */
  async checkChild(asking: Asking, child: Agent, prompt: string | undefined): Promise<void> {
    const { command, extraArgs, permissionMode } = child.options;
    const parent = asking.agent;
    const isShell = !providerOf(child.provider).converses;
    const beyond = [
      isShell && command === undefined && 'as a shell',
      extraArgs.length > 0 && `with the arguments ${extraArgs.join(' ')}`,
      child.options.sandbox && !parent.options.sandbox && 'in a sandbox, where its commands need no approval',
      !isShell &&
        breadthOf(child) > breadthOf(parent) &&
        `in the permission mode ${permissionMode ?? 'default'}`,
      ...(isShell ? [] : this.gainsByProfile(parent, child)),
      !this.isWithinReach(parent, child) && `in ${child.cwd}`,
      this.intrudes(parent, child) && `as ${child.role ?? 'a member'} of the team ${child.team ?? ''}`,
      this.isApprover(child) && !this.isApprover(parent) && 'with the right to allow permission prompts',
    ].filter(Boolean);
    if (beyond.length > 0) await this.consent(asking, `Start "${child.name}" ${beyond.join(', ')}`);
    if (command !== undefined) await this.deps.decisions.requireConsent(asking, shellCall(command));
    if (prompt !== undefined) await this.checkText(asking, child, prompt, false);
  }

  /** Text for a shell is a command, and so is a raw `!` line; a raw `/` line can change any setting. */
  async checkText(asking: Asking, recipient: Agent, text: string, isRaw: boolean): Promise<void> {
    const { decisions } = this.deps;
    if (!providerOf(recipient.provider).converses) await decisions.requireConsent(asking, shellCall(text));
    else if (isRaw && text.trimStart().startsWith('!'))
      await decisions.requireConsent(asking, shellCall(text.trimStart().slice(1)));
    else if (isRaw) await this.consent(asking, `Type into "${recipient.name}": ${text}`);
  }

  /** An agent manages itself, those that descend from it and, as a lead, its team. */
  mayManage(manager: Agent | undefined, target: Agent): boolean {
    if (!manager || (manager.role === LEAD_ROLE && manager.team !== null && manager.team === target.team))
      return true;
    return this.lineOf(target).includes(manager.id);
  }

  checkManage(manager: Agent | undefined, target: Agent): void {
    if (!this.mayManage(manager, target)) refuse(`manage "${target.name}", which it did not start`);
  }

  checkVerdict(actor: Agent, approval: Approval, decision: Decision): void {
    this.checkNotOwn(actor, [approval.agentId, approval.requesterId]);
    if (decision === 'allow') checkNotDoubted(approval);
    if (decision === 'allow' && approval.kind !== 'request') this.checkApprover(actor, approval.workspace);
  }

  async checkAnswer(asking: Asking, target: Agent, dialog: Dialog, effect: AnswerEffect): Promise<void> {
    this.checkNotOwn(asking.agent, [target.id]);
    if (typeof effect === 'object')
      return this.consent(asking, `Press keys in "${target.name}": ${effect.keys}`);
    if (dialog.reason === 'dialog')
      refuse("answer a provider's own dialog, which can change the user's settings");
    if (dialog.reason !== 'approval' || effect === 'deny') return;
    if (effect === 'widen')
      refuse('pick an option that allows more than this one call', 'Answer "yes" or "no".');
    this.checkApprover(asking.agent, target.workspace);
  }

  /**
   * What the child's role allows beyond its parent's. Only their profiles are compared, since
   * the settings' rules apply to both.
   */
  private gainsByProfile(parent: Agent, child: Agent): string[] {
    const onlyIn = (one: Agent, other: Agent, key: 'permissions.allow' | 'permissions.deny'): string[] => {
      const [own = [], shared = []] = [one, other].map((agent) => [
        ...new Set([
          ...(this.deps.roles.of(agent)?.profile[key] ?? []),
          ...(key === 'permissions.deny' ? (agent.options.toolLimits?.rules ?? []) : []),
        ]),
      ]);
      // For a read-only child, only the rules that may cover reading make a difference.
      return own.filter(
        (rule) => !shared.includes(rule) && (!child.options.readOnly || mayCoverReading(rule)),
      );
    };
    const gained = onlyIn(child, parent, 'permissions.allow').join(', ');
    const shed = onlyIn(parent, child, 'permissions.deny').join(', ');
    return [gained && `with the allow rules ${gained}`, shed && `without the deny rules ${shed}`];
  }

  private checkNotOwn(actor: Agent, owners: (string | null)[]): void {
    if (this.lineOf(actor).some((id) => owners.includes(id)))
      refuse("answer its own or an ancestor's prompt");
  }

  private checkApprover(actor: Agent, workspace: string): void {
    if (actor.workspace !== workspace) refuse('allow a permission prompt in another workspace');
    if (this.isApprover(actor)) return;
    refuse(
      `allow a permission prompt unless its role is in permissions.approvers, and "${actor.name}" has ${actor.role ? `the role ${actor.role}` : 'no role'}`,
      'You may deny it, or leave it to a person.',
    );
  }

  private isApprover(agent: Agent): boolean {
    const approvers = this.deps.settings.ifReadable(agent.workspace)?.permissions.approvers ?? [];
    return [approvers].flat().some((role) => role === '*' || sameName(role, agent.role));
  }

  /**
   * Whether the child would join or lead a team with members that its parent may not manage. A
   * member can change the team's worktree, and a lead controls the other members.
   */
  private intrudes(parent: Agent, child: Agent): boolean {
    if (child.team === null || (child.team === parent.team && child.role !== LEAD_ROLE)) return false;
    const members = this.deps.registry
      .all()
      .filter(({ team, provider }) => team === child.team && providerOf(provider).converses);
    return members.some((member) => !this.mayManage(parent, member));
  }

  /**
   * An agent may write in its working folder, so a child's folder must lie in its parent's, or
   * in its team's worktree.
   */
  private isWithinReach(parent: Agent, child: Agent): boolean {
    const worktree = child.team === null ? undefined : this.deps.teams.find(child.team)?.worktree;
    // A sandbox can fill a subfolder with a provider's settings or a repository, whose hooks would run outside.
    const mustBeTop = parent.options.sandbox === true && providerOf(child.provider).converses;
    const isUnder = (folder: string | undefined): boolean =>
      folder !== undefined && (mustBeTop ? folder === child.cwd : isWithin(folder, child.cwd));
    return child.workspace === parent.workspace && (isUnder(parent.cwd) || isUnder(worktree));
  }

  /** The agent's id and its ancestors'. */
  private lineOf(agent: Agent): string[] {
    return [agent.id, ...(agent.options.ancestors ?? [])];
  }

  /** Returns once a person or an approver has allowed the action; else throws. */
  consent(asking: Asking, action: string): Promise<void> {
    return this.deps.decisions.requireConsent(asking, { tool: 'Genie', input: { action } });
  }
}

export function shellCall(command: string): ToolUse {
  return { tool: 'Bash', input: { command }, command };
}

function mayCoverReading(text: string): boolean {
  const rule = parseRule(text);
  return rule?.kind === 'files' ? rule.access === 'Read' : rule?.kind !== 'command';
}
