import { hostname } from 'node:os';
import type { GeniePaths } from '../protocol/paths';
import { Directory } from './agents/directory';
import { agentHandlers } from './agents/handlers';
import { LaunchFiles } from './agents/launch-files';
import { Launcher } from './agents/launcher';
import { leadStarter } from './agents/leads';
import { Lifecycle } from './agents/lifecycle';
import { activityOf } from './agents/progress';
import { AgentRegistry } from './agents/registry';
import { RestKeeper } from './agents/rest-keeper';
import { Spawner } from './agents/spawner';
import { Supervisor } from './agents/supervisor';
import { Tracker } from './agents/tracker';
import { viewOf } from './agents/view';
import { checkUp } from './doctor';
import type { HookCall } from './hooks/hook-call';
import { Courier } from './messages/courier';
import { messageHandlers } from './messages/handlers';
import { Mailbox } from './messages/mailbox';
import { tellToGoOn } from './messages/notices';
import { KeepAwake } from './processes/keep-awake';
import { listRoles } from './roles/roles';
import type { Call, Handlers } from './rpc/handlers';
import { readUserSettings, SettingsReader } from './settings/reader';
import { grantTrust, trustHandlers, TrustStore, type TrustDeps } from './settings/trust';
import { recordEvents } from './store/event-log';
import { openStore } from './store/store';
import type { AwakeClock } from './support/clock';
import { EventBus } from './support/event-bus';
import type { Log } from './support/log';
import { teamHandlers, Teams } from './teams/teams';
import { Tmux } from './tmux/tmux';
import { AgentLogs } from './transcripts/agent-logs';
import { transcriptHandlers } from './transcripts/handlers';
import { openSpending } from './usage/spending';

export interface Services {
  handlers: Omit<Handlers, `controller/${string}`>;
  database: string;
  /** The result is JSON for the provider, or undefined for none. */
  onHook(call: HookCall): Promise<unknown>;
  /** Reconciles rows with panes and arms the timers. Spooled hooks are replayed before it. */
  start(): Promise<void>;
  isBusy(): boolean;
  /** Stops every agent, and tmux. */
  stopAgents(): Promise<string[]>;
  close(): Promise<void>;
}

/** The one place where the controller's subjects are made and wired together. */
export async function openServices(context: {
  paths: GeniePaths;
  log: Log;
  clock: AwakeClock;
}): Promise<Services> {
  const { paths, log, clock } = context;
  const user = readUserSettings(paths).settings;
  const host = user.host.name ?? hostname();
  const store = await openStore({ paths, url: process.env.GENIE_DATABASE_URL || user.database.url, log });
  const bus = new EventBus(log);
  const trust = await TrustStore.open(store, host);
  const settings = new SettingsReader(paths, trust);
  const tmux = new Tmux(paths, log);
  const registry = new AgentRegistry(store, bus, host);
  const files = new LaunchFiles(paths);
  const mailbox = new Mailbox(store, bus);
  const base = { paths, log, clock, host, store, bus, trust, settings, tmux, registry, files, mailbox };

  const membersOf = (team: string): string[] =>
    registry.all().flatMap((agent) => (agent.team === team ? [agent.name] : []));
  const teams = new Teams({ ...base, membersOf });
  const directory = new Directory(registry, teams);
  const launcher = new Launcher(paths, registry, files, tmux, settings);
  const lifecycle = new Lifecycle(registry, launcher, files, log);
  const tracker: Tracker = new Tracker({ ...base, onPrompt: (agent, text) => courier.confirm(agent, text) });
  const parts = { ...base, teams, directory, launcher, lifecycle, tracker };
  const courier = new Courier(parts);
  const spawner = new Spawner(parts);
  const supervisor = new Supervisor({ ...parts, onTurnCut: (agent) => tellToGoOn(mailbox, agent) });
  const restKeeper = new RestKeeper({ ...parts, hasOpenMail: (agent) => mailbox.openFor(agent).length > 0 });
  const agentMethods = agentHandlers({ ...parts, spawner });
  const keepAwake = new KeepAwake(log);
  const workspaceOf = ({ caller }: Call): Promise<string> => directory.workspaceOf(caller);

  await registry.load();
  await mailbox.load();
  await teams.load();
  const logs = new AgentLogs(base);
  await logs.load(registry.all());
  const spending = await openSpending({ ...parts, logs });
  recordEvents(bus, store, host, log);
  bus.subscribe(() =>
    keepAwake.set(registry.running().some((agent) => activityOf(agent.progress) === 'working')),
  );

  const trusting: TrustDeps = {
    ...base,
    workspaceOf,
    onGranted() {
      for (const agent of registry.running()) void tracker.refresh(agent);
    },
  };

  return {
    database: store.description,
    handlers: {
      ...agentMethods,
      ...transcriptHandlers({ ...parts, logs, screen: agentMethods['agents/screen'] }),
      ...messageHandlers({ ...parts, courier }),
      ...spending.handlers,
      ...trustHandlers(trusting),
      ...teamHandlers({
        teams,
        workspaceOf,
        grantTrust: (workspace, call) => grantTrust(trusting, workspace, call),
        environmentFor: (caller, env) => spawner.environmentFor(caller, env),
        ...leadStarter({ ...parts, spawner }),
      }),
      'roles/list': listRoles,
      'doctor/check': async ({ env }, call) =>
        checkUp(store, settings, await workspaceOf(call), await spawner.environmentFor(call.caller, env)),
      async 'events/subscribe'(_params, call) {
        const workspace = await workspaceOf(call);
        bus.subscribe((event) => {
          if (event.workspace === workspace) call.notify(event);
        }, call.signal);
        const agents = registry.all().filter((agent) => agent.workspace === workspace);
        return { workspace, agents: agents.map(viewOf), teams: teams.list(workspace) };
      },
    },
    async onHook(call) {
      await tracker.onHook(call);
      return spending.onHook(call);
    },
    async start() {
      await supervisor.start();
      await tracker.start();
      await courier.start();
      restKeeper.start();
      spending.start();
    },
    isBusy: () => registry.running().length > 0,
    async stopAgents() {
      const agents = registry.running();
      await Promise.all(agents.map((agent) => registry.exclusive(agent, () => lifecycle.stop(agent))));
      await tmux.stopServer();
      return agents.map((agent) => agent.name);
    },
    async close() {
      for (const part of [supervisor, tracker, courier, restKeeper]) part.close();
      await spending.close();
      await logs.settled();
      await registry.settled();
      keepAwake.set(false);
      tmux.disconnect();
      await store.close();
    },
  };
}
