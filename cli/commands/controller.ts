import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { readControllerInfo } from '../../protocol/controller-info';
import { connectTo, pause } from '../../protocol/dial';
import { GenieError } from '../../protocol/errors';
import { describeEndedHold, describeHold, endHold } from '../../protocol/held-place';
import type { Params } from '../../protocol/methods';
import type { ControllerStatus, Stopped } from '../../protocol/methods/controller';
import { plural } from '../../protocol/text';
import { describeWaiting } from '../../protocol/usage';
import { positiveInteger } from '../arguments';
import { command, group, type Family } from '../command';
import { install, uninstall } from '../login-start/install';
import type { Line } from '../output';
import { isLost, type Session } from '../session';
import { fields } from '../table';

const HUNG_AFTER_MS = 60_000;
const DEFAULT_LOG_LINES = 100;
/** Its connections close a moment before its pid goes. Where nothing reaps orphans, the pid never does. */
const REAP_TIMEOUT_MS = 2000;

export const register: Family = (program, session) => {
  const { out, paths } = session;
  const controller = group(
    program,
    'controller',
    'inspect, start and stop the background process',
    'controller status',
  );
  const show = (status: ControllerStatus, headline: string): void =>
    out.result({ ok: true, ...status }, () => describe(status, headline));

  command(controller, 'status', 'say whether it runs; never starts it', 'controller status --json').action(
    async () => {
      const status = await statusIfRunning(session);
      if (status?.held) out.warn(describeHold(status.held));
      if (status) show(status, 'The controller is running.');
      else
        out.result(
          {
            ok: true,
            running: false,
            pid: null,
            version: null,
            database: null,
            tmuxSocket: paths.tmuxSocket,
          },
          () => ['The controller is not running. Any command that needs it starts it.'],
        );
    },
  );

  command(controller, 'start', 'start it, unless it runs', 'controller start').action(async () => {
    show(await session.request('controller/status', {}), 'The controller is running.');
  });

  command(controller, 'stop', 'stop it; agents keep running', 'controller stop --agents')
    .option('--agents', 'also stop every agent, and tmux')
    .action(async ({ agents }: { agents?: boolean }) => {
      const { stoppedAgents, budgeted = [] } = (await stop(session, { agents })) ?? {};
      if (budgeted.length > 0) {
        out.warn(`${describeWaiting(budgeted)} After 'genie controller start' they go on by themselves.`);
      }
      if (!stoppedAgents) await keepStopped(session, agents);
      out.result({ ok: true, running: false, stoppedAgents: stoppedAgents ?? [], budgeted }, () => {
        if (!stoppedAgents) return ['The controller is not running.'];
        if (!agents)
          return [`Stopped the controller. ${budgeted.length > 0 ? 'Other agents' : 'Agents'} keep running.`];
        if (stoppedAgents.length === 0) return ['Stopped the controller. No agents were running.'];
        return [
          `Stopped the controller and ${plural(stoppedAgents.length, 'agent')}: ${stoppedAgents.join(', ')}`,
        ];
      });
    });

  command(controller, 'restart', 'replace it; agents keep running', 'controller restart').action(async () => {
    await stop(session, { restarting: true });
    const status = await session.request('controller/status', {});
    if (status.held && !process.env.GENIE_SESSION)
      throw new GenieError(
        status.held.code ?? 'invalid_settings',
        `Restarted the controller. ${describeHold(status.held)}`,
      );
    show(status, 'Restarted the controller.');
  });

  command(
    controller,
    'install',
    'start it at each login, so that wishes go on after a reboot',
    'controller install',
  ).action(async () => {
    // A controller writes the `genie` that the login runs, whose path outlasts updates.
    await session.request('controller/status', {});
    const { file, note = [], warnings } = await install(paths);
    for (const warning of warnings) out.warn(warning);
    out.result({ ok: true, installed: true, file, warnings }, () => [
      `Installed ${file}`,
      ...(warnings.length > 0 ? [] : ['The controller now starts by itself after a reboot.', note].flat()),
    ]);
  });

  command(
    controller,
    'uninstall',
    'no longer start it at login; nothing is stopped',
    'controller uninstall',
  ).action(async () => {
    const file = await uninstall(paths);
    out.result({ ok: true, installed: false, file }, () => [
      file === null
        ? 'The controller was not set to start at login.'
        : `Removed ${file}. Whatever runs now keeps running.`,
    ]);
  });

  command(controller, 'logs', 'print the end of its log', 'controller logs -n 20')
    .option('-n, --lines <count>', 'how many lines', positiveInteger, DEFAULT_LOG_LINES)
    .action(({ lines: count }: { lines: number }) => {
      const lines = [`${paths.log}.1`, paths.log]
        .flatMap((file) => (existsSync(file) ? readFileSync(file, 'utf8').split('\n') : []))
        .filter(Boolean)
        .slice(-count);
      out.result({ ok: true, file: paths.log, lines }, () => lines);
      if (lines.length === 0 && !out.json) out.note(`Nothing has been logged to ${paths.log} yet.`);
    });
};

function describe({ pid, version, database, tmuxSocket }: ControllerStatus, headline: string): Line[] {
  return [headline, ...fields({ Pid: pid, Version: version, Database: database, 'tmux socket': tmuxSocket })];
}

/** These are the commands that people try when the controller hangs. Undefined when it exits instead of replying. */
async function unlessHung<Reply>({ paths }: Session, reply: Promise<Reply>): Promise<Reply | undefined> {
  const hung = pause(HUNG_AFTER_MS).then(() => {
    const pid = readControllerInfo(paths)?.pid ?? '<pid>';
    throw new GenieError(
      'timeout',
      `The controller does not answer. End it with 'kill -9 ${pid}'; agents keep running.`,
    );
  });
  try {
    return await Promise.race([reply, hung]);
  } catch (error) {
    if (!isLost(error)) throw error;
    return undefined;
  }
}

async function statusIfRunning(session: Session): Promise<ControllerStatus | undefined> {
  const client = await session.connectIfRunning();
  if (!client) return undefined;
  const status = await unlessHung(session, client.request('controller/status', {}));
  if (status) return status;
  // One that goes away over a changed setting has a successor, which is on its way or there already.
  const { heldPlace, formerPlace, stopMarker } = session.paths;
  return [heldPlace, formerPlace].some(existsSync) && !existsSync(stopMarker)
    ? session.request('controller/status', {})
    : statusIfRunning(session);
}

/** Returns once the process is gone; undefined when none took the request. */
async function stop(session: Session, params: Params<'controller/stop'>): Promise<Stopped | undefined> {
  const client = await session.connectIfRunning();
  const pid = readControllerInfo(session.paths)?.pid;
  const reply = client && (await unlessHung(session, client.request('controller/stop', params)));
  if (!process.env.GENIE_SESSION) {
    // Also where no controller was there to do it, as when the held database is gone.
    endHold(session.paths, params.restarting);
    if (reply?.held) session.out.warn(describeEndedHold(reply.held));
  }
  if (!client) return undefined;
  await unlessHung(session, client.closed);
  const deadline = Date.now() + REAP_TIMEOUT_MS;
  while (pid !== undefined && exists(pid) && Date.now() < deadline) await pause(10);
  return reply ?? undefined;
}

/** After a crash too, `stop` means that the next hook starts no controller. */
async function keepStopped({ paths }: Session, agents: boolean | undefined): Promise<void> {
  if (existsSync(paths.controller)) writeFileSync(paths.stopMarker, '', { mode: 0o600 });
  const tmux = agents ? await connectTo(paths.tmuxSocket) : null;
  if (!tmux) return;
  tmux.destroy();
  throw new GenieError(
    'invalid_state',
    "Only a running controller can stop the agents. Run 'genie controller start', then this command again.",
  );
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
