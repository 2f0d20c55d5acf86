import path from 'node:path';
import { GenieError } from '../../protocol/errors';
import type { TrustView } from '../../protocol/methods/workspace';
import type { GeniePaths } from '../../protocol/paths';
import { checkCalledByPerson } from '../agents/approvals/rights';
import { installsAt, NO_SETUP, valueOf } from '../config/installs/detect';
import { digestOf, type GuardedValue } from '../config/settings/guarded';
import type { SettingsReader } from '../config/settings/reader';
import type { TrustStore } from '../config/settings/trust';
import { withdrawAcceptances } from '../providers/accepted-trust';
import type { Teams } from '../state/teams/teams';
import { commitOf } from '../system/git/changes';
import { Git, GitError } from '../system/git/run';
import type { Call, HandlersOf } from '../system/rpc/handlers';
import { installsOf } from '../work/teams/setup-command';

interface TrustDeps {
  settings: SettingsReader;
  trust: TrustStore;
  teams: Teams;
  workspaceOf: (call: Call, folder?: string) => Promise<string>;
  onGranted: (workspace: string) => void;
}

export interface TrustRequest {
  repo?: string | undefined;
  /** Grant only if the values are still those that it names. */
  fingerprint?: string | undefined;
  /** Whether to run the detected install commands. Without it, the user's last choice stands. */
  setup?: boolean | undefined;
}

export function trustHandlers(deps: TrustDeps & { paths: GeniePaths }): HandlersOf<'trust'> {
  const { paths, settings, trust, workspaceOf } = deps;
  return {
    'trust/show': async (params, call) =>
      (await review(deps, await workspaceOf(call, params.repo), call, params)).view,
    'trust/grant': async (params, call) => grantTrust(deps, await workspaceOf(call), call, params),
    async 'trust/revoke'(_params, call) {
      checkCalledByPerson(call, 'change what is trusted');
      const workspace = await workspaceOf(call);
      await trust.revoke(workspace);
      await withdrawAcceptances(paths, workspace);
      return settings.trust(workspace);
    },
  };
}

export async function grantTrust(
  deps: Omit<TrustDeps, 'workspaceOf'>,
  workspace: string,
  call: Call,
  request: TrustRequest = {},
): Promise<TrustView> {
  checkCalledByPerson(call, 'change what is trusted');
  const { view, kept } = await review(deps, workspace, call, request);
  // The user may decline a set-up that was shown with the rest.
  const wasShown = async (fingerprint: string): Promise<boolean> =>
    fingerprint === view.fingerprint ||
    (request.setup === false &&
      fingerprint === (await review(deps, workspace, call, { ...request, setup: true })).view.fingerprint);
  if (request.fingerprint !== undefined && !(await wasShown(request.fingerprint))) {
    throw new GenieError(
      'invalid_state',
      `The settings of ${workspace} changed after they were shown, so trust was not granted. Review them, then run 'genie trust' again.`,
    );
  }
  await deps.trust.grant(workspace, [...view.values, ...kept]);
  deps.onGranted(workspace);
  return { ...view, state: deps.settings.trust(workspace).state, awaitsSetup: undefined };
}

/**
 * What trust would cover: the settings' values, and the install commands of the caller's checkout and of the living
 * teams. `kept` is what a new grant takes over from the last without showing it again.
 */
async function review(
  { settings, teams }: Pick<TrustDeps, 'settings' | 'teams'>,
  workspace: string,
  { caller }: Call,
  { repo = '.', setup }: TrustRequest,
): Promise<{ view: TrustView; kept: GuardedValue[] }> {
  // Throws for a broken file, whose values nobody could be shown.
  settings.forWorkspace(workspace);
  const view = settings.trust(workspace);
  const isGranted = (value: GuardedValue): boolean => settings.isGranted(workspace, value);
  if (!(setup ?? !isGranted(NO_SETUP))) return { view: { ...view, declinesSetup: true }, kept: [NO_SETUP] };
  if (settings.namesSetup(workspace)) return { view, kept: [] };

  const [checkout] = settings.checkouts.seenFrom(workspace, path.resolve(caller.cwd, repo));
  const living = teams.all().filter((team) => team.workspace === workspace);
  const ofTeams = (await Promise.all(living.map((team) => installsOf(teams, team)))).flat().map(valueOf);
  const all = [...(await detectedIn(new Git(checkout))), ...ofTeams.filter((value) => !isGranted(value))];
  const detected = [...new Map(all.map((value) => [digestOf([value]), value])).values()];
  const values = [...view.values, ...detected];
  const awaitsSetup = detected.some((value) => !isGranted(value)) || undefined;
  return { view: { ...view, values, fingerprint: digestOf(values), awaitsSetup }, kept: ofTeams };
}

/** Nothing where git has no commit to tell of, since a folder outside git can be trusted too. */
async function detectedIn(git: Git): Promise<GuardedValue[]> {
  const head = await commitOf(git, 'HEAD').catch((error: unknown) => {
    if (error instanceof GitError) return null;
    throw error;
  });
  return head === null ? [] : (await installsAt(git, head)).map(valueOf);
}
