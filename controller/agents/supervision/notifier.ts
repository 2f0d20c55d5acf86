import { spawn } from 'node:child_process';
import type { AgentView } from '../../../protocol/agents';
import { COUNCIL_SOURCE } from '../../../protocol/council';
import { messageOf } from '../../../protocol/errors';
import type { GenieEvent } from '../../../protocol/events';
import { WISH_SOURCE } from '../../../protocol/runs';
import type { TeamPhase, TeamView } from '../../../protocol/teams';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { AgentRegistry } from '../../state/agents/registry';
import { viewOf } from '../../state/agents/view';
import type { SettingsReader } from '../../config/settings/reader';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import type { Teams } from '../../state/teams/teams';

const COMMAND_DEADLINE_MS = 30_000;

interface Notice {
  event: 'needs-you' | 'done' | 'failed' | 'stalled' | 'approval' | 'mail' | 'team-done' | 'team-blocked';
  /** One line for people. */
  text: string;
}

/** Runs `notify.command` for whatever needs the user or has finished, with the event as JSON on its stdin. */
export function startNotifier(deps: {
  registry: AgentRegistry;
  teams: Teams;
  files: LaunchFiles;
  settings: SettingsReader;
  bus: EventBus;
  log: Log;
}): void {
  const { registry, files, settings, bus, log } = deps;
  const lastSeen = new Map(registry.all().map((agent) => [agent.id, viewOf(agent)]));
  const phases = new Map(deps.teams.all().map(({ id, phase }) => [id, phase]));
  const commands = new KeyedQueue();

  bus.subscribe((event) => {
    const notice =
      event.type === 'team'
        ? teamNotice(event.team, phases.get(event.team.id))
        : noticeOf(event, event.type === 'agent' ? lastSeen.get(event.agent.id) : undefined);
    if (event.type === 'team') phases.set(event.team.id, event.team.phase);
    if (event.type === 'agent' && event.agent.status === 'killed') lastSeen.delete(event.agent.id);
    else if (event.type === 'agent') lastSeen.set(event.agent.id, event.agent);
    const command = notice && settings.ifReadable(event.workspace)?.notify.command;
    if (!command) return;
    // The command runs in an agent's environment, which is the user's own and has the display
    // and bus that a desktop notification needs.
    const agent =
      (event.type === 'agent' ? registry.get(event.agent.id) : undefined) ?? registry.all().at(-1);
    const input = `${JSON.stringify({ ...notice, ...event, type: undefined })}\n`;
    commands
      .run('in order', () => run(command, agent ? files.environmentOf(agent) : process.env, input))
      .catch((error: unknown) => log.error('notify.command failed', messageOf(error)));
  });
}

function noticeOf(event: GenieEvent, before: AgentView | undefined): Notice | null {
  if (event.type === 'agent') return agentNotice(event.agent, before);
  // A `permission` approval is left out, because its agent is already reported as needing the user.
  if (event.type === 'approval' && event.approval.decision === null && event.approval.kind !== 'permission') {
    return { event: 'approval', text: `${event.approval.agent_name} asks for an approval` };
  }
  const isForUser =
    event.type === 'message' && event.message.to === 'user' && event.message.state === 'queued';
  return isForUser ? { event: 'mail', text: `Mail from ${event.message.from}` } : null;
}

function teamNotice({ name, phase }: TeamView, before: TeamPhase | undefined): Notice | null {
  if (phase === before || (phase !== 'done' && phase !== 'blocked')) return null;
  return { event: `team-${phase}`, text: `Team ${name} is ${phase}` };
}

function agentNotice(agent: AgentView, before: AgentView | undefined): Notice | null {
  if (agent.source === COUNCIL_SOURCE) return null;
  const { name, prompt, activity, status, stalled } = agent;
  if (prompt && prompt.id !== before?.prompt?.id)
    return { event: 'needs-you', text: `${name} needs you: ${agent.reason ?? ''}` };
  // A wish's agents finish all the time; the team's end is what counts.
  if (activity === 'done' && before?.activity === 'working' && agent.source !== WISH_SOURCE)
    return { event: 'done', text: `${name} is done` };
  if (status === 'failed' && before?.status !== 'failed')
    return { event: 'failed', text: `${name} has failed` };
  return stalled && !before?.stalled ? { event: 'stalled', text: `${name} has stalled` } : null;
}

function run(command: string, env: NodeJS.ProcessEnv, input: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = spawn('/bin/sh', ['-c', command], {
      env,
      stdio: ['pipe', 'ignore', 'ignore'],
      timeout: COMMAND_DEADLINE_MS,
      killSignal: 'SIGKILL',
    });
    child.stdin.on('error', () => undefined).end(input);
    child.on('error', reject).on('exit', (code, signal) => {
      if (code === 0) resolve();
      else reject(new Error(`it ended with ${code ?? signal ?? ''}`));
    });
  });
}
