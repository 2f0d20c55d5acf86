import { spawn, type ChildProcess } from 'node:child_process';
import type { Log } from '../../support/log';
import { findProgram } from '../../support/programs';

const INHIBITOR =
  process.platform === 'darwin'
    ? { command: 'caffeinate', args: ['-i'] }
    : { command: 'systemd-inhibit', args: ['--what=idle', '--who=Genie Teams', '--why=Agents are working'] };

/** Keeps the machine from idle sleep, where the system has a way and allows it. */
export class KeepAwake {
  private holder: ChildProcess | null = null;
  private unavailable = false;

  constructor(private readonly log: Log) {}

  set(on: boolean): void {
    if (on) {
      if (!this.unavailable) this.holder ??= this.hold();
    } else {
      this.holder?.stdin?.destroy();
      this.holder = null;
    }
  }

  private hold(): ChildProcess | null {
    const program = findProgram(INHIBITOR.command, process.env.PATH);
    if (!program) {
      this.unavailable = true;
      return null;
    }
    // The hold lasts until this pipe closes, which it does however the controller ends.
    const holder = spawn(program, [...INHIBITOR.args, '/bin/sh', '-c', 'read line; exit 0'], {
      cwd: '/',
      env: { PATH: process.env.PATH },
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    const ended = (refused: boolean): void => {
      if (this.holder === holder) this.holder = null;
      if (!refused || this.unavailable) return;
      this.unavailable = true;
      this.log.info(`${program} refused, so the machine may sleep while agents work.`);
    };
    holder.on('error', () => ended(true));
    holder.on('exit', (code) => ended(code !== null && code !== 0));
    holder.unref();
    return holder;
  }
}
