import semver from 'semver';
import { GenieError, messageOf } from '../../protocol/errors';
import type { Hold } from '../../protocol/methods/controller';
import type { DoctorCheck } from '../../protocol/methods/workspace';
import type { GeniePaths } from '../../protocol/paths';
import { isBackupOverdue, listBackups } from '../system/store/backups';
import { inspectGit } from '../system/git/inspect';
import { inspectLeftBehind } from '../fleet/place/left-behind';
import { withInstalledDefault } from '../providers/installed';
import type { Limit } from '../providers/limits';
import type { Provider } from '../providers/provider';
import { programOf, providersIn } from '../providers/providers';
import type { SettingsReader } from '../config/settings/reader';
import { DEFAULT_SETTINGS, type Settings } from '../config/settings/schema';
import type { Store } from '../system/store/store';
import { inspectSignIn } from './doctor-gh';
import type { Services } from './services';
import { findProgram, runProgram, type Environment } from '../support/programs';
import { inspectTmux } from '../tmux/program';

const VERSION_DEADLINE_MS = 20_000;

export async function checkUp(
  services: Pick<
    Services,
    'paths' | 'store' | 'settings' | 'placeWatch' | 'registry' | 'files' | 'sandboxes'
  >,
  workspace: string,
  env: Environment,
): Promise<DoctorCheck[]> {
  const { paths, store, settings: reader, placeWatch } = services;
  const { settings, checks } = inspectSettings(reader, workspace, env, placeWatch.hold);
  const agents = providersIn(settings).filter((provider) => provider.converses);
  const tools = await Promise.all([
    inspectTmux(env.PATH),
    inspectGit(env.PATH),
    ...agents.map((provider) => inspectProvider(provider, settings, env)),
    inspectGh(env),
    inspectSignIn(workspace, env),
    inspectSandbox(services.sandboxes, settings, env),
    inspectDatabase(store, paths),
  ]);
  const limits = await Promise.all(
    agents.map((provider) => inspectLimits(provider, settings, workspace, env)),
  );
  return [...tools.flat(), ...inspectLeftBehind(services), ...checks, ...limits.flat()];
}

function ok(name: string, detail: string): DoctorCheck {
  return { name, state: 'ok', detail, remedy: null };
}

function inspectSettings(
  reader: SettingsReader,
  workspace: string,
  env: Environment,
  hold: Hold | null,
): { settings: Settings; checks: DoctorCheck[] } {
  const name = 'settings';
  try {
    const read = reader.forWorkspace(workspace);
    const settings = withInstalledDefault(read, env);
    const checks = read.warnings.map((detail): DoctorCheck => ({
      name,
      state: 'warning',
      detail,
      remedy: null,
    }));
    if (hold) checks.push({ name, state: 'warning', detail: hold.detail, remedy: hold.remedy });
    if (isOverridden(settings.database.url)) {
      const detail = 'database.url has no effect: the controller was started with GENIE_DATABASE_URL.';
      checks.push({
        name,
        state: 'warning',
        detail,
        remedy: "Unset it, and run 'genie controller restart'.",
      });
    }
    return { settings, checks: checks.length > 0 ? checks : [ok(name, 'valid')] };
  } catch (error) {
    const remedy = 'Correct the file; the change applies at once.';
    return {
      settings: DEFAULT_SETTINGS,
      checks: [{ name, state: 'error', detail: messageOf(error), remedy }],
    };
  }
}

function isOverridden(url: string | undefined): boolean {
  const variable = process.env.GENIE_DATABASE_URL;
  return !!url && !!variable && url !== variable;
}

async function inspectProvider(
  provider: Provider,
  settings: Settings,
  env: Environment,
): Promise<DoctorCheck> {
  const { name, label, testedVersions } = provider;
  const isDefault = settings.agents.defaults.provider === name;
  const isOptional = !isDefault && !settings.providers[name];
  const found = (version: string, program: string): DoctorCheck =>
    ok(name, `${version} at ${program}${isDefault ? ', the default' : ''}`);
  try {
    const program = programOf(provider, settings, env);
    // These take seconds to start, and one from the settings may take any flag for a prompt.
    if (provider.bridge && (isOptional || !testedVersions)) return found('found', program);
    const version = await versionOf(program, env);
    if (!testedVersions || (version && semver.satisfies(version, testedVersions))) {
      return found(version ?? 'found', program);
    }
    return {
      name,
      state: 'warning',
      detail: `${version ?? 'An unknown version'} at ${program}; genie is tested with ${label} ${testedVersions}.`,
      remedy: 'It should work. If status or mail misbehave, install a tested version.',
    };
  } catch (error) {
    if (isOptional && error instanceof GenieError && error.code === 'provider_missing')
      return ok(name, `not installed. ${provider.installHint}, if you want to use it.`);
    // One provider is enough, as long as it is the one that `genie spawn` picks.
    const state = isDefault ? 'error' : 'warning';
    const detail = `${label} is missing or does not run.`;
    return { name, state, detail, remedy: messageOf(error).trim() };
  }
}

/** A provider that is missing has no limits: `inspectProvider` reports it. */
async function inspectLimits(
  provider: Provider,
  settings: Settings,
  workspace: string,
  env: Environment,
): Promise<DoctorCheck[]> {
  if (!provider.findLimits) return [];
  const name = `${provider.name} settings`;
  const states: Record<Limit['effect'], DoctorCheck['state']> = {
    blocks: settings.agents.defaults.provider === provider.name ? 'error' : 'warning',
    hinders: 'warning',
    handled: 'ok',
  };
  try {
    const program = programOf(provider, settings, env);
    const limits = await provider.findLimits({ program, cwd: workspace, workspace, env, extraArgs: [] });
    if (limits.length === 0) return [ok(name, 'nothing limits genie')];
    return limits.map(({ effect, detail, remedy }) => ({ name, state: states[effect], detail, remedy }));
  } catch (error) {
    if (error instanceof GenieError && error.code === 'provider_missing') return [];
    const remedy = `Start ${provider.label} yourself, and correct what it reports.`;
    return [{ name, state: 'warning', detail: messageOf(error), remedy }];
  }
}

async function inspectGh(env: Environment): Promise<DoctorCheck> {
  const program = findProgram('gh', env.PATH);
  const version = program && (await versionOf(program, env).catch(() => null));
  if (version) return ok('gh', `${version} at ${program}`);
  const remedy = 'To open pull requests, install it from https://cli.github.com.';
  return { name: 'gh', state: 'warning', detail: "GitHub's CLI was not found.", remedy };
}

async function inspectSandbox(
  sandboxes: Services['sandboxes'],
  { sandbox }: Settings,
  env: Environment,
): Promise<DoctorCheck> {
  try {
    await sandboxes.check(env);
    return ok('sandbox', `confined a trial command${sandbox.enabled ? '' : ', but sandbox.enabled is off'}`);
  } catch (error) {
    const { problem = messageOf(error), remedy = '' } = (
      error instanceof GenieError ? error.details : {}
    ) as Record<string, string | undefined>;
    // Only a warning, since all but sandboxed wishes and agents work without it.
    const otherwise = sandbox.enabled
      ? 'Until then, a wish has to run without one (--no-sandbox).'
      : 'Wishes do not need it, as sandbox.enabled is off.';
    return {
      name: 'sandbox',
      state: 'warning',
      detail: `None can start. ${problem}`,
      remedy: `${remedy} ${otherwise}`.trim(),
    };
  }
}

async function inspectDatabase(store: Store, paths: GeniePaths): Promise<DoctorCheck> {
  try {
    const [row] = await store.db.query<{ server_version: string }[]>('SHOW server_version');
    const detail = `${store.description}, Postgres ${row?.server_version ?? ''}`;
    return store.description === 'embedded' ? withLastBackup(detail, paths) : ok('database', detail);
  } catch (error) {
    const remedy = "Check that the server runs, or try 'genie controller restart'.";
    return { name: 'database', state: 'error', detail: `${store.description}: ${messageOf(error)}`, remedy };
  }
}

function withLastBackup(database: string, paths: GeniePaths): DoctorCheck {
  const [last] = listBackups(paths);
  const detail = `${database}, ${last ? `backed up ${last.createdAt}` : 'no backup yet'}`;
  if (!isBackupOverdue(last)) return ok('database', detail);
  return {
    name: 'database',
    state: 'warning',
    detail,
    remedy: "Run 'genie db backup' to see why the daily one fails.",
  };
}

async function versionOf(program: string, env: Environment): Promise<string | null> {
  const { stdout } = await runProgram(program, ['--version'], { env, timeout: VERSION_DEADLINE_MS });
  return semver.coerce(stdout)?.version ?? null;
}
