import { messageOf } from '../../protocol/errors';
import { agentHandlers } from './agent-handlers';
import { viewOf } from '../state/agents/view';
import { approvalHandlers } from '../agents/approvals/handlers';
import { ruleHandlers } from '../agents/approvals/rule-handlers';
import { approvalView } from '../state/approvals/view';
import { chatHandlers } from '../agents/messages/chat/handlers';
import { checkpointHandlers } from '../work/checkpoints/handlers';
import { commitHandlers } from './commit-handlers';
import { checkUp } from './doctor';
import { followingHandlers } from './following-handlers';
import { forkHandlers } from '../work/forks/handlers';
import { hostHandlers, refuseOtherHost } from '../fleet/hosts/handlers';
import { mergingHandlers } from '../work/merging/handlers';
import { messageHandlers } from '../agents/messages/handlers';
import { messageView } from '../state/messages/mailbox';
import { providerViews, withInstalledDefault } from '../providers/installed';
import { reportHandlers } from '../fleet/report/handlers';
import { reviewHandlers } from '../work/review/handlers';
import { rewindHandlers } from '../work/rewind/handlers';
import { roleHandlers } from './role-handlers';
import type { Call, ServiceHandlers } from '../system/rpc/handlers';
import { sessionHandlers } from '../work/sessions/handlers';
import { trustHandlers } from './trust-handlers';
import { signalHandlers } from '../work/wishes/signal-handlers';
import type { Services } from './services';
import { rescueHandlers } from '../work/teams/rescue-handlers';
import { teamHandlers } from '../work/teams/handlers';
import { transcriptHandlers } from '../history/transcripts/handlers';
import { wishFileHandlers } from '../work/wishes/file-handlers';
import { planHandlers } from '../work/planning/handlers';
import { holdingPlans } from '../work/planning/hold';
import { runHandlers } from '../work/wishes/handlers';
import { creatingWithWish, endingWish } from '../work/wishes/team-methods';

/** A handler for every method but those about the controller's own process and its database. */
export function handlersOf(services: Services): ServiceHandlers {
  const { paths, host, clock, store, bus, settings, trust, onGranted, roles, driver, placeWatch } = services;
  const { registry, directory, files, logs, rights, spawner, lifecycle, stopAfterTurn, answerer } = services;
  const { mailbox, postOffice, courier, chat, turns, queue, decisions, sandboxes } = services;
  const { teams, worktrees, worktreeRows, crew, creator, disbander, engine, lookup, wishSignals } = services;
  const workspaceOf = ({ caller }: Call, folder?: string): Promise<string> =>
    directory.workspaceOf(caller, folder);
  const agents = agentHandlers(services);
  const teamMethods = teamHandlers({
    teams,
    worktrees,
    directory,
    rights,
    spawner,
    crew,
    creator,
    disbander,
  });
  const messages = messageHandlers({
    registry,
    directory,
    mailbox,
    postOffice,
    courier,
    teams,
    chat,
    bus,
    clock,
  });
  const wishFiles = wishFileHandlers({ directory, teams, engine });
  const runs = runHandlers({
    registry,
    logs,
    lifecycle,
    spawner,
    mailbox,
    teams,
    worktrees,
    settings,
    roles,
    bus,
    clock,
    disbander,
    trash: services.trash,
    launcher: services.launcher,
    directory,
    rights,
    engine,
    lookup,
    store,
    sandboxes,
    follower: services.follower,
    keeper: services.keeper,
  });

  const handlers: Omit<ServiceHandlers, `merging/${string}`> = {
    ...agents,
    ...transcriptHandlers({ registry, directory, logs, paths, screen: agents['agents/screen'] }),
    ...messages,
    ...chatHandlers({ directory, teams, chat, bus }),
    ...approvalHandlers({
      paths,
      registry,
      directory,
      rights,
      queue,
      decisions,
      settings,
      ruleChecker: services.ruleChecker,
      log: services.log,
    }),
    ...ruleHandlers({ paths, directory, rules: services.rules }),
    ...signalHandlers({ registry, directory, postOffice, stopAfterTurn, wishSignals }),
    ...sessionHandlers({
      registry,
      directory,
      rights,
      spawner,
      answerer,
      mailbox,
      postOffice,
      turns,
      settings,
      driver,
      bus,
      agents,
    }),
    ...services.spending.handlers,
    ...reportHandlers(services),
    ...commitHandlers({ paths, directory, files, settings }),
    ...wishFiles,
    ...planHandlers(services, wishFiles['wishes/new']),
    ...trustHandlers({ paths, settings, trust, teams, onGranted, workspaceOf }),
    ...teamMethods,
    'agents/kill': async (params, call) =>
      services.loneTeams.after(await agents['agents/kill'](params, call)),
    'teams/fire': async (params, call) =>
      services.loneTeams.after(await teamMethods['teams/fire'](params, call)),
    ...forkHandlers(services),
    ...rescueHandlers({ trash: services.trash, directory }),
    'agents/spawn'(params, call) {
      refuseOtherHost(params.host, host);
      return teamMethods['agents/spawn'](params, call);
    },
    'teams/create': holdingPlans(
      services,
      creatingWithWish(
        {
          teams,
          directory,
          rights,
          settings,
          roles,
          engine,
          sandboxes,
          spawner,
          launcher: services.launcher,
        },
        teamMethods['teams/create'],
      ),
    ),
    'teams/done': endingWish({ engine, teams, directory }, teamMethods['teams/done']),
    ...runs,
    ...followingHandlers(services, { ...runs, ...teamMethods }),
    ...reviewHandlers({
      directory,
      registry,
      teams,
      worktreeRows,
      send: messages['messages/send'],
      revise: runs['runs/revise'],
    }),
    ...rewindHandlers(services),
    ...checkpointHandlers(services),
    ...roleHandlers({ paths, directory, settings, roles }),
    ...hostHandlers({ host, paths, registry, directory }),
    'council/ask': (params, call) => services.council.ask(params, call),
    async 'providers/list'(params, call) {
      const env = await spawner.environmentFor(call.caller, params.env);
      return providerViews(withInstalledDefault(settings.forWorkspace(await workspaceOf(call)), env), env);
    },
    async 'doctor/sandbox'({ env }, call) {
      const { enabled } = settings.forWorkspace(await workspaceOf(call)).settings.sandbox;
      const trial = sandboxes.check(await spawner.environmentFor(call.caller, env));
      return { enabled, obstacle: await trial.then(() => null, messageOf) };
    },
    'doctor/check': async ({ env }, call) =>
      checkUp(
        { paths, store, registry, settings, placeWatch, files, sandboxes },
        await workspaceOf(call),
        await spawner.environmentFor(call.caller, env),
      ),
    async 'events/subscribe'(_params, call) {
      const workspace = await workspaceOf(call);
      const checkouts = await directory.checkoutsOf(call.caller);
      const isHere = (subject: { workspace: string }): boolean => subject.workspace === workspace;
      bus.subscribe((event) => {
        if (isHere(event)) call.notify(event);
      }, call.signal);
      return {
        workspace,
        checkouts,
        agents: registry.all().filter(isHere).map(viewOf),
        teams: teams.list(workspace),
        runs: teams
          .all()
          .filter((team) => isHere(team) && team.phase !== 'disbanded')
          .map((team) => engine.statusOf(team)),
        approvals: queue.pending().filter(isHere).map(approvalView),
        mail: mailbox.openFor({ workspace }).map(messageView),
      };
    },
  };
  return { ...handlers, ...mergingHandlers(services, handlers) };
}
