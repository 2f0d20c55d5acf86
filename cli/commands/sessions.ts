import { optionLines, type Prompt } from '../../protocol/agents';
import type { Command } from 'commander';
import { VERSIONED, WATCH_STATES, type TurnReport, type WatchState } from '../../protocol/sessions';
import { providerOption, positiveInteger, textArgument } from '../arguments';
import { command, group, type Family } from '../command';
import { tellOfElsewhere } from '../elsewhere';
import type { Line } from '../output';
import { newRequestId } from '../session';
import { stateList, titleOf, watch } from '../sessions/watch';
import { fields, table } from '../table';

interface Waiting {
  wait?: boolean;
  timeout?: number;
}

export const register: Family = (program, session) => {
  const sessions = group(
    program,
    'sessions',
    'drive sibling agents and terminals',
    'sessions spawn "Review src/auth" --wait',
  );

  async function reply<Reply extends object>(
    asking: Promise<Reply>,
    lines: (value: Reply) => Line[],
  ): Promise<void> {
    const value = await asking;
    session.out.result({ ok: true, ...VERSIONED, ...value }, () => lines(value));
  }

  command(sessions, 'list', "list the workspace's sessions", 'sessions list').action(async () => {
    const listing = session.request('sessions/list', {});
    await reply(listing, (list) =>
      list.sessions.length === 0
        ? [`No sessions. Start one with 'genie sessions spawn "<prompt>"'.`]
        : table(
            ['LINK', 'TITLE', 'AGENT', 'STATUS'],
            list.sessions.map((each) => [each.link, titleOf(each), each.agent, each.status]),
          ),
    );
    if ((await listing).sessions.length === 0) await tellOfElsewhere(session, 'agents');
  });

  waitable(
    command(
      sessions,
      'spawn',
      'start a sibling agent',
      'sessions spawn "Review src/auth" --agent codex --wait',
    ),
  )
    .argument('<prompt>', 'its task; - reads it from standard input')
    .addOption(providerOption('--agent <provider>', "its kind (default: the caller's)"))
    .action(async (given: string, flags: Waiting & { agent?: string }) => {
      const params = {
        ...turnParams(flags),
        prompt: await textArgument(given),
        agent: flags.agent,
        env: session.env,
      };
      await reply(session.request('sessions/spawn', params), turnLines);
    });

  waitable(command(sessions, 'run', 'run a command in a visible terminal', 'sessions run "npm test" --wait'))
    .argument('<command>', 'a shell command; - reads it from standard input')
    .action(async (given: string, flags: Waiting) => {
      const params = { ...turnParams(flags), command: await textArgument(given), env: session.env };
      await reply(session.request('sessions/run', params), turnLines);
    });

  waitable(
    command(
      sessions,
      'send',
      'submit text to a session, or answer its menu',
      'sessions send <link> "Now add a test" --wait',
    ),
  )
    .argument('<link>')
    .argument('<text>', 'the text, or an option such as 1 or yes; - reads it from standard input')
    .action(async (link: string, given: string, flags: Waiting) => {
      const params = { ...turnParams(flags), link, text: await textArgument(given) };
      // An answer that was sent again could meet the next dialog.
      const request = /^\s*(yes|no|[\d, ]+)\s*$/i.test(params.text) ? session.requestOnce : session.request;
      await reply(request('sessions/send', params), turnLines);
    });

  command(sessions, 'read', "print a session's screen", 'sessions read <link> --lines 100')
    .argument('<link>')
    .option('--lines <n>', 'this many lines, from the scroll-back too', positiveInteger)
    .action((link: string, { lines }: { lines?: number }) =>
      reply(session.request('sessions/read', { link, lines }), ({ screen }) => [screen]),
    );

  command(
    sessions,
    'watch',
    'print a line for each change of a sibling',
    'sessions watch --state done,stalled --json',
  )
    .option('--state <states>', `any of ${WATCH_STATES.join(', ')} (default: done,needs-you)`, stateList)
    .option('--no-snapshot', "leave out the opening line for each sibling's present state")
    .action(({ state, snapshot }: { state?: WatchState[]; snapshot: boolean }) =>
      watch(session, state, snapshot),
    );

  command(sessions, 'close', 'stop sessions; their conversations are kept', 'sessions close <link>')
    .argument('<link...>')
    .action((links: string[]) =>
      reply(session.request('sessions/close', { links }), ({ closed }) =>
        closed.map((link) => `Closed ${link}`),
      ),
    );

  command(
    sessions,
    'focus',
    'bring a session to the front, in the editor and in tmux',
    'sessions focus <link>',
  )
    .argument('<link>')
    .action((link: string) =>
      reply(session.request('sessions/focus', { link }), ({ target }) => [`Focused ${target}`]),
    );
};

function waitable(verb: Command): Command {
  return verb
    .option('--wait', 'wait until that turn settles, and print its reply')
    .option('--timeout <ms>', 'how long --wait waits (default: 300000)', positiveInteger)
    .hook('preAction', () => {
      const { wait, timeout } = verb.opts<Waiting>();
      if (timeout !== undefined && !wait) verb.error('--timeout needs --wait');
    });
}

function turnParams({ wait, timeout }: Waiting): { requestId: string; wait?: boolean; timeoutMs?: number } {
  return { requestId: newRequestId(), wait, timeoutMs: timeout };
}

function turnLines({
  target,
  status,
  transcript,
  cursor,
  cursor_end: end,
  exit_code: code,
  ...texts
}: TurnReport): Line[] {
  const { prompt, reply, screen } = texts;
  const text = prompt ? promptLines(prompt).join('\n') : (reply ?? screen);
  return [
    target,
    ...fields({
      Status: status,
      ...(code === undefined ? {} : { 'Exit code': code }),
      ...(transcript ? { Transcript: `${transcript}, lines ${(cursor ?? 0) + 1}-${end ?? ''}` } : {}),
    }),
    ...(text ? ['', text] : []),
  ];
}

function promptLines(prompt: Prompt): string[] {
  const { title, text, approval } = prompt;
  return [
    ...(title ? [title] : []),
    text,
    ...optionLines(prompt).map((line) => `  ${line}`),
    ...(approval ? [`'genie approval show ${approval.slice(0, 8)}' shows the whole request.`] : []),
  ];
}
