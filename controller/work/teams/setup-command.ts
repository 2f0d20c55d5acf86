import { installsAt, valueOf } from '../../config/installs/detect';
import type { Install } from '../../config/installs/installers';
import type { Team } from '../../entities/team';
import type { Teams } from '../../state/teams/teams';
import { findProgram, runProgram, type Environment } from '../../support/programs';
import { Git } from '../../system/git/run';

const PROBE_DEADLINE_MS = 60_000;

export interface SetupCommand {
  command: string | undefined;
  /** Genie has put the command together, and no setting names it. */
  isDetected: boolean;
  /** What was detected and is left out, each with its remedy. */
  omissions: string[];
}

/** A team's base never changes, and a program that was found is not looked for again. */
const known = new WeakMap<Team, { installs: Install[]; runnable: Set<Install> }>();

export async function installsOf(teams: Teams, team: Team): Promise<Install[]> {
  const installs = known.get(team)?.installs ?? (await installsAt(teams.gitOf(team), team.baseCommit));
  if (!known.has(team)) known.set(team, { installs, runnable: new Set() });
  return installs;
}

/** `teams.setup` or, without it, the install commands of the team's base that are trusted and can run. */
export async function setupCommandOf(teams: Teams, team: Team): Promise<SetupCommand> {
  const { settings } = teams.deps;
  const { workspace } = team;
  const { setup } = settings.forWorkspace(workspace).settings.teams;
  if (!settings.detectsSetup(workspace))
    return { command: setup === false ? undefined : setup, isDetected: false, omissions: [] };

  const commands: string[] = [];
  const omissions: string[] = [];
  for (const install of await installsOf(teams, team)) {
    const { file, command, probe } = install;
    const lack = `Nothing is installed for ${file}, because`;
    if (settings.trust(workspace).state !== 'trusted' || !settings.isGranted(workspace, valueOf(install))) {
      omissions.push(
        `${lack} its install command waits for your trust: ${command}\nRun 'genie trust' to make it the set-up of each new worktree, or 'genie trust --no-setup' to go without.`,
      );
    } else if (await canRun(teams, team, install)) {
      commands.push(command);
    } else {
      omissions.push(
        `${lack} '${probe.join(' ')}' does not work here. Install ${probe[0]}, or set teams.setup to another command or to false.`,
      );
    }
  }
  return { command: commands.join(' && ') || undefined, isDetected: true, omissions };
}

export async function hasTrustedInstall(teams: Teams, workspace: string, commit: string): Promise<boolean> {
  const installs = await installsAt(new Git(workspace), commit);
  return installs.some((install) => teams.deps.settings.isGranted(workspace, valueOf(install)));
}

async function canRun(teams: Teams, team: Team, install: Install): Promise<boolean> {
  const runnable = known.get(team)?.runnable;
  if (runnable?.has(install)) return true;
  // A version manager's shim picks its program by the folder. No agent's code may run here, so it is the user's.
  const works = await succeeds(install.probe, teams.checkoutsOf(team).at(-1), teams.environmentOf(team));
  if (works) runnable?.add(install);
  return works;
}

async function succeeds(
  [name, ...args]: Install['probe'],
  cwd: string | undefined,
  env: Environment,
): Promise<boolean> {
  const program = findProgram(name, env.PATH);
  if (!program) return false;
  // Corepack would write the version that it picks into the user's package.json.
  const options = { cwd, env: { ...env, COREPACK_ENABLE_AUTO_PIN: '0' }, timeout: PROBE_DEADLINE_MS };
  return runProgram(program, args, options).then(
    () => true,
    () => false,
  );
}
