import type { GeniePaths } from '../protocol/paths';
import { Departures } from './agents/departures';
import { Directory } from './agents/directory';
import { LaunchFiles } from './agents/launch-files';
import { Launcher } from './agents/launcher';
import { Lifecycle } from './agents/lifecycle';
import { AgentRegistry } from './agents/registry';
import { Rights } from './agents/rights';
import { Spawner } from './agents/spawner';
import { Tracker } from './agents/tracker';
import { AgentRules } from './approvals/agent-rules';
import { openApprovals, type Approvals } from './approvals/approvals';
import { Council } from './council/council';
import { Chat } from './chat/chat';
import { followRelaunches } from './data/catch-up';
import { Answerer } from './dialogs/answerer';
import { Keyboard } from './dialogs/keyboard';
import { Courier } from './messages/courier';
import { Mailbox } from './messages/mailbox';
import { PostOffice } from './messages/post-office';
import { Receipts } from './messages/receipts';
import { Typist } from './messages/typist';
import { NativeTeams } from './native-teams/native-teams';
import { arrive, type Arrival } from './place/arrival';
import { PlaceWatch } from './place/place-watch';
import { Roles } from './roles/roles';
import { Turns } from './sessions/turns';
import { SettingsReader } from './settings/reader';
import { TrustStore } from './settings/trust';
import { grantTrust } from './settings/trust-handlers';
import type { AwakeClock } from './support/clock';
import { EventBus } from './support/event-bus';
import type { Log } from './support/log';
import { Teams } from './teams/teams';
import { openTeamwork, type Teamwork } from './teams/teamwork';
import { WorktreeRows } from './teams/worktree-rows';
import { Tmux } from './tmux/tmux';
import { AgentLogs } from './transcripts/agent-logs';
import { asOwner } from './usage/budgets';
import { openSpending, type Spending } from './usage/spending';
import { Engine } from './wishes/engine';
import { RunLookup } from './wishes/lookup';
import { WishSignals } from './wishes/signals';

export interface Context {
  paths: GeniePaths;
  log: Log;
  clock: AwakeClock;
}

export interface Subjects extends Context, Arrival, Approvals, Teamwork {
  host: string;
  placeWatch: PlaceWatch;
  bus: EventBus;
  trust: TrustStore;
  settings: SettingsReader;
  roles: Roles;
  rules: AgentRules;
  tmux: Tmux;
  registry: AgentRegistry;
  files: LaunchFiles;
  mailbox: Mailbox;
  teams: Teams;
  worktreeRows: WorktreeRows;
  /** Takes running agents past the dialogs that trust has just answered. */
  onGranted: () => void;
  nativeTeams: NativeTeams;
  logs: AgentLogs;
  directory: Directory;
  launcher: Launcher;
  lifecycle: Lifecycle;
  departures: Departures;
  tracker: Tracker;
  rights: Rights;
  spawner: Spawner;
  courier: Courier;
  receipts: Receipts;
  postOffice: PostOffice;
  chat: Chat;
  answerer: Answerer;
  turns: Turns;
  council: Council;
  spending: Spending;
  engine: Engine;
  lookup: RunLookup;
  wishSignals: WishSignals;
}

/** Makes the controller's subjects, each from those before it, and loads their rows. Starts nothing. */
export async function openSubjects(context: Context): Promise<Subjects> {
  const { paths, log } = context;
  const arrival = await arrive(paths, log);
  const { store } = arrival;
  const { host } = arrival.place;
  const bus = new EventBus(log);
  const trust = await TrustStore.open(store, host);
  const settings = new SettingsReader(paths, trust);
  const roles = new Roles(settings);
  const rules = new AgentRules(paths, settings, roles);
  const tmux = new Tmux(paths, log);
  const registry = new AgentRegistry(store, bus, host);
  const files = new LaunchFiles(paths);
  const mailbox = new Mailbox(store, bus, (id) => registry.get(id), host);
  const base = {
    ...context,
    ...arrival,
    host,
    bus,
    trust,
    settings,
    roles,
    rules,
    tmux,
    registry,
    files,
    mailbox,
  };

  const membersOf = (team: string): string[] =>
    registry.all().flatMap((agent) => (agent.team === team ? [agent.name] : []));
  const worktreeRows = new WorktreeRows(store);
  const teams = new Teams({ ...base, worktreeRows, membersOf });
  const logs = new AgentLogs(base);
  await followRelaunches({ db: store.db, paths, host });
  await registry.load();
  await mailbox.load();
  await teams.load();
  registry.onAddOrRemove((agent) => teams.announceTeamOf(agent));
  await logs.load(registry.all());

  const nativeTeams = new NativeTeams({ ...base, teams });
  const directory = new Directory(registry, teams);
  const launcher = new Launcher(paths, registry, files, tmux, settings, rules, worktreeRows, nativeTeams);
  const lifecycle = new Lifecycle(registry, launcher, files, log);
  const tracker = new Tracker(base);
  const keyboard = new Keyboard(tracker, tmux);
  const agents = { ...base, teams, worktreeRows, logs, directory, launcher, lifecycle, tracker, keyboard };

  const approvals = await openApprovals(agents);
  const rights = new Rights({ ...agents, ...approvals });
  const receipts = new Receipts(agents);
  const courier = new Courier({ ...agents, receipts, typist: new Typist(tracker, tmux, context.clock) });
  const chat = new Chat(base);
  await chat.load();
  const parts = { ...agents, ...approvals, rights, courier };
  const spawner = new Spawner(parts);
  const turns = new Turns(parts);
  const onGranted = (): void => {
    for (const agent of registry.running()) void tracker.refresh(agent);
  };
  const spending = await openSpending(parts);
  const teamwork = openTeamwork({
    ...parts,
    spawner,
    setBudget: (team, limits) => spending.budgets.set(asOwner('team', team), limits, { reset: false }),
    grantTrust: (workspace, call) => grantTrust({ ...base, onGranted }, workspace, call),
  });
  const engine = new Engine({ ...parts, ...teamwork, spawner, nativeTeams });
  await engine.load();
  const lookup = new RunLookup({ ...parts, engine });
  return {
    ...parts,
    ...teamwork,
    engine,
    lookup,
    wishSignals: new WishSignals({ ...parts, engine, lookup }),
    onGranted,
    nativeTeams,
    spawner,
    chat,
    departures: new Departures(parts),
    postOffice: new PostOffice(parts),
    receipts,
    answerer: new Answerer(parts),
    turns,
    council: new Council({ ...parts, spawner, turns }),
    spending,
    placeWatch: new PlaceWatch(parts),
  };
}
