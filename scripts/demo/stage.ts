// How the demo looks: headings, commands as if typed, and pauses to read by on a terminal.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import { CLI, type Sandbox } from '../../test/rig';

const watched = Boolean(process.stdout.isTTY);
const colored = watched && process.stdout.hasColors();

export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return colored ? styleText(style, text) : text;
}

async function pause(milliseconds: number): Promise<void> {
  if (watched) await sleep(milliseconds);
}

export class Stage {
  private scenes = 0;

  constructor(private readonly sandbox: Sandbox) {}

  async scene(title: string): Promise<void> {
    await pause(1000);
    console.log(`\n${paint(['bold', 'magenta'], `── ${++this.scenes}. ${title} `.padEnd(78, '─'))}`);
  }

  async tell(text: string): Promise<void> {
    console.log(`\n${text}`);
    await pause(25 * text.length);
  }

  /** Shows a command line without running it. */
  async type(words: string[]): Promise<void> {
    process.stdout.write(`\n${paint('green', '$')} `);
    for (const character of words.map((word) => (word.includes(' ') ? `"${word}"` : word)).join(' ')) {
      process.stdout.write(paint('bold', character));
      await pause(12);
    }
    console.log();
  }

  /** Runs genie on the demo's own terminal, so that the output is just what a user gets. */
  async genie(...args: string[]): Promise<void> {
    await this.type(['genie', ...args]);
    const { repo, env } = this.sandbox;
    const child = spawn(process.execPath, [CLI, ...args], {
      cwd: repo,
      env: { ...env, NO_COLOR: colored ? undefined : '1' },
      stdio: ['ignore', 'inherit', 'inherit'],
    });
    const [code] = await once(child, 'exit');
    if (code !== 0) throw new Error(`\`genie ${args.join(' ')}\` failed.`);
    await pause(1200);
  }

  /** Shows something that happened inside an agent. */
  async quote(heading: string, text: string): Promise<void> {
    const lines = text.trimEnd().split('\n');
    console.log(`\n  ${paint('cyan', heading)}`);
    for (const line of lines) console.log(`  ${paint('dim', '│')} ${line}`);
    await pause(1000 + 150 * lines.length);
  }
}
