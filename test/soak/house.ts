import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { waitFor, type Sandbox } from '../rig';
import { processesWithHome } from '../rig/processes';
import type { Subject } from './record';
import type { Stage } from './stage';

const TIDYING_MS = 30_000;

/** Starts a tmux server of the user's own. Returns a check that it, and all else that is theirs, is as it was. */
export async function watchUsersSetUp({ box, record }: Stage): Promise<() => Promise<void>> {
  await box.run('tmux', ['new-session', '-d', '-s', 'mine', 'sleep 86400']);
  const panes = ['list-panes', '-a', '-F', '#{pid} #{session_name} #{pane_pid} #{pane_width}'];
  const read = (file: string) => readFileSync(path.join(box.home, file), 'utf8');
  const look = async () => ({
    'tmux server': (await box.run('tmux', panes)).stdout,
    'Claude Code settings': read('.claude/settings.json'),
    // Codex keeps notes of its own under [tui].
    'Codex settings': read('.codex/config.toml')
      .replace(/^\[tui[^]*?(?=^\[|(?![^]))/gm, '')
      .replace(/\n+/g, '\n'),
    // OpenCode adds the address of its schema.
    'OpenCode settings': read('.config/opencode/opencode.json').replace(/\s*"\$schema": "[^"]*",/, ''),
    branch: box.git(['log', '-g', '--format=%H %gs']),
    checkout: box.git(['status', '--porcelain', '--branch', '-uall', '--', '.', ':!.genie/wishes']),
  });
  const before: { [part: string]: string } = await look();
  return async () => {
    for (const [part, now] of Object.entries(await look()))
      record.demand(now === before[part], 'set-up', `the user's ${part} changed to: ${now}`);
    await box.run('tmux', ['kill-server']);
  };
}

/** Ends the agents and then the controller the ordinary way, and looks for whatever stays behind. */
export async function checkLeftovers({ box, person, record }: Stage): Promise<void> {
  async function expectNone(
    what: string,
    find: () => string[] | Promise<string[]>,
    subject: Subject = 'leftovers',
  ) {
    const isClean = async () => (await find()).length === 0;
    await waitFor(what, isClean, { timeout: TIDYING_MS, interval: 200 }).catch(async () =>
      record.demand(false, subject, `${what}: ${(await find()).join('; ')}`),
    );
  }
  await Promise.all((await person.agents()).map(({ id }) => person.ask('agents/kill', { agent: id })));
  await expectNone('panes', async () => {
    const panes = await box.tmux(['list-panes', '-a', '-F', '#{pane_start_command}']).catch(() => '');
    return panes.split('\n').filter((command) => command.includes(box.paths.agents));
  });
  await expectNone('worktrees', () => [
    ...box.git(['worktree', 'list']).split('\n').slice(1),
    ...entriesOf(box.paths.worktrees).flatMap(entriesOf),
  ]);
  await expectNone('files', () => [
    ...entriesOf(box.paths.agents),
    ...entriesOf(box.paths.spool),
    ...entriesOf(box.genieHome, true).filter((file) => file.endsWith('.tmp')),
  ]);
  await person.leave();
  await box.json(['controller', 'stop', '--agents']);
  await expectNone('processes', () => commandsIn(box));
}

function entriesOf(folder: string, recursive: unknown = false): string[] {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: recursive === true }) : [];
  return names.map((name) => path.join(folder, String(name)));
}

function commandsIn(box: Sandbox): string[] {
  const describe = (pid: number) => spawnSync('ps', ['-o', 'pid=,args=', '-p', String(pid)]).stdout;
  return processesWithHome(box.home).map((pid) => String(describe(pid)).trim().slice(0, 200));
}
