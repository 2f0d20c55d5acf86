// Gives a conflict with the base to an agent of the team.
import { LEAD_ROLE } from '../../../protocol/agents';
import { WISH_SOURCE } from '../../../protocol/runs';
import { oneLine } from '../../../protocol/text';
import { isDown } from '../../agents/messages/spent';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import { providerOf } from '../../providers/providers';
import type { Teams } from '../../state/teams/teams';
import type { Call, Handlers } from '../../system/rpc/handlers';
import type { Crew } from '../teams/crew';
import { restoreWorktree } from '../teams/members';
import { OWN, type Worktrees } from '../teams/worktrees';
import { baseCatchUpDrafts } from '../wishes/commit-messages';
import { gitOf } from '../wishes/context';
import { mergeForAgent } from '../wishes/steps/conflicts';

const MAX_NAMED_FILES = 50;
const RESOLVER_ROLE = 'engineer';

export interface HandOverDependencies {
  teams: Teams;
  worktrees: Worktrees;
  crew: Pick<Crew, 'of' | 'in'>;
  handlers: Pick<Handlers, 'teams/hire' | 'agents/resume' | 'messages/send'>;
}

/** Begins the merge of `commit` in the team's worktree, so that its agent only has to edit files. */
export async function stageConflict(deps: HandOverDependencies, team: Team, commit: string): Promise<void> {
  const { teams, worktrees } = deps;
  await restoreWorktree(deps, team);
  const own = (await gitOf(teams, team)).at(team.worktree);
  await mergeForAgent(own, commit, () => baseCatchUpDrafts(teams, team, commit));
  // A failure shows in its pane, and may be one more thing that the conflict causes.
  await worktrees.refresh(team, OWN).catch(() => undefined);
}

/** Returns the agent's name. It is resumed if it has stopped, and hired if the team has none. */
export async function tellOfConflict(
  { teams, crew, handlers }: HandOverDependencies,
  team: Team,
  files: string[],
  call: Call,
): Promise<string> {
  const text = brief(team, files);
  const agent = resolverAmong(crew.of(team), team);
  if (!agent) {
    const params = { role: RESOLVER_ROLE, team: team.name, prompt: text, env: teams.environmentOf(team) };
    return (await handlers['teams/hire'](params, call)).agent.name;
  }
  if (isDown(agent)) await handlers['agents/resume']({ agent: agent.id, fresh: true }, call);
  await handlers['messages/send']({ to: agent.id, text }, call);
  if (team.phase === 'done' && team.wish === null)
    await teams.update(team, { phase: 'active', reason: null });
  return agent.name;
}

/** The member that was active last, or else the lead. A wish's own agents have ended with it. */
function resolverAmong(members: Agent[], team: Team): Agent | undefined {
  const able = members
    .filter(({ provider, source }) => providerOf(provider).converses && source !== WISH_SOURCE)
    .sort((one, other) => other.since.getTime() - one.since.getTime());
  return able.find(({ role }) => role !== LEAD_ROLE) ?? (team.wish === null ? able[0] : undefined);
}

function brief({ base, worktree }: Team, files: string[]): string {
  const more = files.length > MAX_NAMED_FILES ? ['- and more, which `git status` lists'] : [];
  return [
    `The work in ${worktree} conflicts with ${base}. A merge of ${base} is under way there, with conflicts in:`,
    ...files.slice(0, MAX_NAMED_FILES).map((file) => `- ${oneLine(file, 300)}`),
    ...more,
    '',
    'Resolve each so that what both sides meant to do is kept, and remove the conflict markers. For a binary or deleted file, choose with `git add` or `git rm`. Then check that the code still works.',
    `Do not abort the merge, switch branches or change ${base}. You need not commit. End your turn when it is resolved, and I will merge.`,
  ].join('\n');
}
