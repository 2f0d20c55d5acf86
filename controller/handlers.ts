import { agentHandlers } from './agents/handlers';
import { viewOf } from './agents/view';
import { approvalHandlers } from './approvals/handlers';
import { approvalView } from './approvals/view';
import { chatHandlers } from './chat/handlers';
import { checkUp } from './doctor';
import { hostHandlers, refuseOtherHost } from './hosts/handlers';
import { messageHandlers } from './messages/handlers';
import { messageView } from './messages/mailbox';
import { reviewHandlers } from './review/handlers';
import { roleHandlers } from './roles/handlers';
import type { Call, SubjectHandlers } from './rpc/handlers';
import { sessionHandlers } from './sessions/handlers';
import { trustHandlers } from './settings/trust-handlers';
import { signalHandlers } from './signals/handlers';
import type { Subjects } from './subjects';
import { teamHandlers } from './teams/handlers';
import { transcriptHandlers } from './transcripts/handlers';
import { wishFileHandlers } from './wishes/file-handlers';
import { runHandlers } from './wishes/handlers';
import { creatingWithWish, endingWish } from './wishes/team-methods';

/** A handler for every method but those about the controller's own process and its database. */
export function handlersOf(subjects: Subjects): SubjectHandlers {
  const { bus, registry, mailbox, queue, teams, directory, spawner } = subjects;
  const workspaceOf = ({ caller }: Call, folder?: string): Promise<string> =>
    directory.workspaceOf(caller, folder);
  const agents = agentHandlers(subjects);
  const teamMethods = teamHandlers(subjects);
  const messages = messageHandlers(subjects);
  const runs = runHandlers(subjects);

  return {
    ...agents,
    ...transcriptHandlers({ ...subjects, screen: agents['agents/screen'] }),
    ...messages,
    ...chatHandlers(subjects),
    ...approvalHandlers(subjects),
    ...signalHandlers(subjects),
    ...sessionHandlers({ ...subjects, agents }),
    ...subjects.spending.handlers,
    ...wishFileHandlers(subjects),
    ...trustHandlers({ ...subjects, workspaceOf }),
    ...teamMethods,
    'agents/spawn'(params, call) {
      refuseOtherHost(params.host, subjects.host);
      return teamMethods['agents/spawn'](params, call);
    },
    'teams/create': creatingWithWish(subjects, teamMethods['teams/create']),
    'teams/done': endingWish(subjects, teamMethods['teams/done']),
    ...runs,
    ...reviewHandlers({ ...subjects, send: messages['messages/send'], revise: runs['runs/revise'] }),
    ...roleHandlers(subjects),
    ...hostHandlers(subjects),
    'council/ask': (params, call) => subjects.council.ask(params, call),
    'doctor/check': async ({ env }, call) =>
      checkUp(subjects, await workspaceOf(call), await spawner.environmentFor(call.caller, env)),
    async 'events/subscribe'(_params, call) {
      const workspace = await workspaceOf(call);
      const isHere = (subject: { workspace: string }): boolean => subject.workspace === workspace;
      bus.subscribe((event) => {
        if (isHere(event)) call.notify(event);
      }, call.signal);
      return {
        workspace,
        agents: registry.all().filter(isHere).map(viewOf),
        teams: teams.list(workspace),
        runs: teams
          .all()
          .filter((team) => isHere(team) && team.phase !== 'disbanded')
          .map((team) => subjects.engine.statusOf(team)),
        approvals: queue.pending().filter(isHere).map(approvalView),
        mail: mailbox.openFor({ workspace }).map(messageView),
      };
    },
  };
}
