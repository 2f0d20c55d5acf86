import type { GeniePaths } from '../../protocol/paths';
import { StopAfterTurn } from '../agents/supervision/stop-after-turn';
import { Directory } from '../state/agents/directory';
import { LaunchFiles } from '../state/agents/launch-files';
import { Launcher } from '../agents/launch/launcher';
import { AgentLifecycle } from '../agents/launch/lifecycle';
import { AgentRegistry } from '../state/agents/registry';
import { Rights } from '../agents/approvals/rights';
import { Spawner } from '../agents/launch/spawner';
import { Tracker } from '../agents/activity/tracker';
import { AgentRules } from '../agents/approvals/agent-rules';
import { openApprovals, type Approvals } from '../agents/approvals/approvals';
import { Checkpoints } from '../work/checkpoints/checkpoints';
import { Council } from '../work/council/council';
import { Planners } from '../work/planning/planners';
import { Chat } from '../agents/messages/chat/chat';
import { followRelaunches } from '../fleet/data/catch-up';
import { Answerer } from '../agents/dialogs/answerer';
import { PastPrompts } from '../agents/dialogs/past-prompts';
import type { Driver } from '../agents/driver/driver';
import type { PaneDriverDependencies } from '../agents/pane/pane-driver';
import { Courier } from '../agents/messages/courier';
import { Interrupter } from '../agents/messages/interrupter';
import { Switcher } from '../agents/supervision/switcher';
import { Mailbox } from '../state/messages/mailbox';
import { PostOffice } from '../agents/messages/post-office';
import { Deliveries } from '../agents/messages/deliveries';
import { NativeTeams } from '../agents/launch/native-teams/native-teams';
import type { Arrival } from '../fleet/place/arrival';
import { PlaceWatch } from '../fleet/place/place-watch';
import { Roles } from '../config/roles/roles';
import { Turns } from '../work/sessions/turns';
import { otherProviderFor } from '../providers/fork-offer';
import { topOf } from '../system/git/snapshots/repository';
import { subagentFolders } from '../providers/providers';
import { SettingsReader } from '../config/settings/reader';
import { TrustStore } from '../config/settings/trust';
import { grantTrust } from './trust-handlers';
import type { AwakeClock } from '../support/clock';
import { EventBus } from '../support/event-bus';
import type { Log } from '../support/log';
import { Sandboxes } from '../state/sandboxes/sandboxes';
import { Teams } from '../state/teams/teams';
import { openTeamwork, type Teamwork } from '../work/teams/teamwork';
import { WorktreeRows } from '../state/teams/worktree-rows';
import { AgentLogs } from '../state/agents/agent-logs';
import { asOwner } from '../history/usage/budgets';
import { openSpending, type Spending } from '../history/usage/spending';
import { Forker } from '../work/forks/forker';
import { ForkIntents } from '../work/forks/intents';
import { Follower } from '../work/following/follower';
import { Merger } from '../work/merging/merger';
import { Rewinder } from '../work/rewind/rewinder';
import { WishEngine } from '../work/wishes/engine';
import { RunLookup } from '../work/wishes/lookup';
import { PullRequestKeeper } from '../work/wishes/rounds/keeper';
import { WishSignals } from '../work/wishes/signals';

export interface Context {
  paths: GeniePaths;
  log: Log;
  clock: AwakeClock;
}

/** What the services run on. Tests put a database in memory and a fake driver here. */
export interface Foundation {
  arrival: Arrival;
  /** Says where the user's own files are. */
  env: NodeJS.ProcessEnv;
  makeDriver: (deps: PaneDriverDependencies) => Driver;
}

export interface Services extends Context, Arrival, Approvals, Teamwork {
  host: string;
  placeWatch: PlaceWatch;
  bus: EventBus;
  trust: TrustStore;
  settings: SettingsReader;
  roles: Roles;
  rules: AgentRules;
  driver: Driver;
  registry: AgentRegistry;
  files: LaunchFiles;
  sandboxes: Sandboxes;
  mailbox: Mailbox;
  teams: Teams;
  worktreeRows: WorktreeRows;
  /** Called when a workspace is trusted, to take its running agents past their providers' trust dialogs. */
  onGranted: () => void;
  nativeTeams: NativeTeams;
  logs: AgentLogs;
  directory: Directory;
  launcher: Launcher;
  lifecycle: AgentLifecycle;
  stopAfterTurn: StopAfterTurn;
  tracker: Tracker;
  rights: Rights;
  spawner: Spawner;
  courier: Courier;
  interrupter: Interrupter;
  switcher: Switcher;
  postOffice: PostOffice;
  chat: Chat;
  answerer: Answerer;
  pastPrompts: PastPrompts;
  turns: Turns;
  council: Council;
  checkpoints: Checkpoints;
  planners: Planners;
  rewinder: Rewinder;
  spending: Spending;
  forker: Forker;
  follower: Follower;
  keeper: PullRequestKeeper;
  engine: WishEngine;
  merger: Merger;
  lookup: RunLookup;
  wishSignals: WishSignals;
}

/** Makes the controller's services, each from those before it, and loads their rows. Starts nothing. */
export async function openServices(
  context: Context,
  { arrival, env, makeDriver }: Foundation,
): Promise<Services> {
  const { paths, log, clock } = context;
  const { store, target, fleetConnection, refusal } = arrival;
  const { host } = target;
  const bus = new EventBus(log);
  const trust = await TrustStore.open(store, host);
  const settings = new SettingsReader(paths, trust, subagentFolders(env));
  const roles = new Roles(settings);
  const rules = new AgentRules(paths, settings, roles);
  const registry = new AgentRegistry(store, bus, host);
  const files = new LaunchFiles(paths);
  const driver = makeDriver({ paths, registry, files, settings, clock, log });
  const mailbox = new Mailbox(store, bus, (id) => registry.get(id), host, paths);

  const membersOf = (team: string): string[] =>
    registry.all().flatMap((agent) => (agent.team === team ? [agent.name] : []));
  const worktreeRows = new WorktreeRows(store);
  const sandboxes = new Sandboxes(paths, settings);
  const teams = new Teams({
    store,
    paths,
    host,
    bus,
    log,
    settings,
    worktreeRows,
    sandboxes,
    membersOf,
    denyRulesOf: (team) => rules.ofTeam(team),
  });
  const logs = new AgentLogs({ store, bus, log });
  await followRelaunches({ db: store.db, paths, host });
  await registry.load();
  await mailbox.load();
  await teams.load();
  registry.onAddOrRemove((agent) => teams.announceTeamOf(agent));
  await logs.load(registry.all());

  const nativeTeams = new NativeTeams({ paths, registry, bus, log, teams });
  const directory = new Directory(registry, teams);
  const tracker: Tracker = new Tracker({
    registry,
    driver,
    requests: () => approvals.permissions,
    forkOfferFor(agent) {
      const [own, agentEnv] = [settings.ifReadable(agent.workspace), files.findEnvironment(agent)];
      return own && agentEnv && topOf(agent.cwd) !== null
        ? otherProviderFor(agent, own, agentEnv)
        : undefined;
    },
    bus,
    clock,
    log,
  });
  const launcher = new Launcher({
    paths,
    registry,
    files,
    driver,
    settings,
    rules,
    sandboxes,
    worktreeRows,
    nativeTeams,
  });
  const lifecycle = new AgentLifecycle(registry, launcher, tracker, files, log);

  const approvals = await openApprovals({
    log,
    registry,
    tracker,
    driver,
    mailbox,
    bus,
    clock,
    store,
    host,
    rules,
    teams,
    settings,
  });
  const { queue, decisions, permissionDialogs } = approvals;
  const pastPrompts = new PastPrompts({ registry, permissionDialogs, decisions, bus, clock });
  const rights = new Rights({ registry, teams, settings, roles, decisions });
  const deliveries = new Deliveries({ paths, mailbox, driver, lifecycle, clock });
  const interrupter = new Interrupter({ registry, mailbox, driver, tracker, permissionDialogs, bus, clock });
  const courier = new Courier({ registry, mailbox, deliveries, interrupter, bus, clock, log });
  const chat = new Chat({ store, host, registry, mailbox, bus, log });
  await chat.load();
  const spawner = new Spawner({
    paths,
    roles,
    registry,
    directory,
    rights,
    launcher,
    tracker,
    files,
    teams,
    mailbox,
    settings,
  });
  const checkpoints = new Checkpoints({ paths, store, registry, mailbox, bus, log });
  const turns = new Turns({ driver, bus, clock });
  const onGranted = (): void => {
    for (const agent of registry.running()) void tracker.refresh(agent);
  };
  const spending = await openSpending({
    log,
    paths,
    store,
    registry,
    mailbox,
    clock,
    logs,
    settings,
    teams,
    driver,
    directory,
    bus,
  });
  const teamwork = openTeamwork({
    logs,
    paths,
    registry,
    bus,
    settings,
    teams,
    worktreeRows,
    lifecycle,
    launcher,
    roles,
    log,
    spawner,
    setBudget: (team, limits) => spending.budgets.set(asOwner('team', team), limits, { reset: false }),
    grantTrust: (workspace, call, request) =>
      grantTrust({ trust, settings, teams, onGranted }, workspace, call, request),
  });
  const { worktrees } = teamwork;
  const follower = new Follower({ teams, settings, bus, clock, log });
  const forSteps = {
    logs,
    log,
    registry,
    lifecycle,
    mailbox,
    teams,
    worktrees,
    settings,
    roles,
    bus,
    clock,
    spawner,
  };
  const engine = new WishEngine({ ...forSteps, store, host, nativeTeams });
  await engine.load();
  const lookup = new RunLookup({ teams, directory, engine });
  return {
    ...context,
    ...arrival,
    ...approvals,
    ...teamwork,
    host,
    bus,
    trust,
    settings,
    roles,
    rules,
    driver,
    registry,
    files,
    sandboxes,
    mailbox,
    teams,
    worktreeRows,
    logs,
    directory,
    launcher,
    lifecycle,
    tracker,
    rights,
    courier,
    forker: new Forker({
      ...forSteps,
      intents: new ForkIntents(paths),
      creator: teamwork.creator,
      directory,
      files,
      rules,
      rights,
      launcher,
      checkpoints,
    }),
    follower,
    keeper: new PullRequestKeeper({
      ...forSteps,
      engine,
      follower,
      disbander: teamwork.disbander,
      budgets: spending.budgets,
    }),
    engine,
    merger: new Merger({ ...forSteps, engine }),
    lookup,
    wishSignals: new WishSignals({ teams, directory, engine, lookup }),
    onGranted,
    nativeTeams,
    spawner,
    chat,
    stopAfterTurn: new StopAfterTurn({ registry, lifecycle, mailbox, bus, log }),
    interrupter,
    switcher: new Switcher({ registry, files, mailbox, driver, tracker, launcher, lifecycle, interrupter }),
    postOffice: new PostOffice({ paths, files, rules, decisions, directory, rights, mailbox, courier }),
    pastPrompts,
    answerer: new Answerer({
      pastPrompts,
      registry,
      directory,
      rights,
      tracker,
      driver,
      permissionDialogs,
      mailbox,
      clock,
    }),
    turns,
    checkpoints,
    planners: new Planners({
      paths,
      registry,
      lifecycle,
      files,
      mailbox,
      settings,
      sandboxes,
      bus,
      clock,
      log,
    }),
    rewinder: new Rewinder({
      ...forSteps,
      worktreeRows,
      checkpoints,
      engine,
      launcher,
      tracker,
      files,
      courier,
      deliveries,
    }),
    council: new Council({
      directory,
      launcher,
      settings,
      registry,
      lifecycle,
      mailbox,
      clock,
      log,
      spawner,
      turns,
    }),
    spending,
    placeWatch: new PlaceWatch({
      paths,
      log,
      bus,
      registry,
      teams,
      mailbox,
      queue,
      target,
      store,
      fleetConnection,
      refusal,
    }),
  };
}
