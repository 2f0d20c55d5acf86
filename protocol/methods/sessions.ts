import { z } from 'zod';
import { WATCH_STATES, type SessionView, type TurnReport } from '../sessions';
import { agentProvider, environment, requestId, returning } from './define';

const link = z.string().min(1).describe("A session's link, copied from `list` or `spawn`");
const waiting = {
  wait: z.boolean().optional().describe('Block until that turn settles, and return its reply'),
  timeoutMs: z.int().positive().default(300_000),
};

export const sessionMethods = {
  'sessions/list': returning<{ sessions: SessionView[] }>()(
    "List the workspace's sessions.",
    {},
    { agentVerb: 'sessions', tool: 'sessions_list' },
  ),
  'sessions/spawn': returning<TurnReport>()(
    "Start a sibling agent with a prompt; by default of the caller's kind.",
    {
      requestId,
      prompt: z.string(),
      agent: agentProvider.optional(),
      ...waiting,
      env: environment,
    },
    { agentVerb: 'sessions', tool: 'sessions_spawn' },
  ),
  'sessions/run': returning<TurnReport>()(
    'Run a command in a visible terminal, which a person can take over.',
    {
      requestId,
      command: z.string(),
      ...waiting,
      env: environment,
    },
    { agentVerb: 'sessions', tool: 'sessions_run' },
  ),
  'sessions/send': returning<TurnReport>()(
    'Submit text to a session as its user would, or answer its open menu with an option such as `1` or `yes`.',
    { requestId, link, text: z.string(), ...waiting },
    { agentVerb: 'sessions', tool: 'sessions_send', routedBy: 'link' },
  ),
  'sessions/read': returning<{ screen: string }>()(
    "Read a session's screen.",
    {
      link,
      lines: z.int().positive().optional(),
    },
    { agentVerb: 'sessions', tool: 'sessions_read', routedBy: 'link' },
  ),
  'sessions/watch': returning<Record<string, never>>()(
    "From now on, get a `session` event on this connection for each change of the caller's siblings.",
    {
      states: z.array(z.enum(WATCH_STATES)).default(['done', 'needs-you']),
      snapshot: z.boolean().default(true),
    },
    { agentVerb: 'sessions', tool: 'sessions_watch' },
  ),
  'sessions/close': returning<{ closed: string[] }>()(
    'Stop sessions; their conversations are kept.',
    { links: z.array(link).min(1) },
    { agentVerb: 'sessions', tool: 'sessions_close' },
  ),
  'sessions/focus': returning<{ target: string }>()(
    'Bring a session to the front, in the editor and in attached tmux clients.',
    { link },
    { agentVerb: 'sessions', tool: 'sessions_focus' },
  ),
};
