import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline/promises';
import { createSandbox, PROJECT_ROOT, SANDBOX_OBSTACLE, type Sandbox } from '../../test/rig';
import { openEditor } from './editor';
import { paint, Stage } from './stage';
import { playStory } from './story';

async function offerShell({ repo, env, paths }: Sandbox): Promise<void> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const question = "\nPress Enter to finish, or type 's' for a shell in the demo: ";
  const answer = await Promise.race([terminal.question(question).catch(() => ''), once(terminal, 'close')]);
  terminal.close();
  if (!/^s/i.test(String(answer).trim())) return;
  console.log("Try 'genie history engineer-1', 'genie usage' or 'genie --help'. 'exit' ends the demo.");
  const shell = spawn('bash', ['--norc'], {
    cwd: repo,
    env: { ...env, PATH: paths.bin + path.delimiter + env.PATH, PS1: 'demo$ ' },
    stdio: 'inherit',
  });
  await once(shell, 'exit');
}

export async function runDemo(): Promise<void> {
  const sandbox = await createSandbox();
  try {
    cpSync(path.join(PROJECT_ROOT, 'examples/bill-split'), sandbox.makeFolder('bill-split'), {
      recursive: true,
    });
    sandbox.repo = sandbox.makeRepo('bill-split');
    console.log(`
${paint('bold', 'Genie Teams demo')}, with a ${paint(['bold', 'yellow'], 'scripted model')}

The model's replies are scripted, so this needs no account and costs nothing.
The rest is real: genie, Claude Code, OpenCode, Gemini CLI, tmux, git,
and every edit and command.
It all runs in a throw-away home: ${sandbox.root}`);
    const stage = new Stage(sandbox);
    if (SANDBOX_OBSTACLE !== null)
      await stage.tell(
        `No sandbox can start here (${SANDBOX_OBSTACLE}).\nThe demo's wish runs without one. 'npm start -- doctor' gives the remedy.`,
      );
    await stage.tell(await openEditor(sandbox));
    await playStory(sandbox, stage);
    if (process.stdin.isTTY && process.stdout.isTTY) await offerShell(sandbox);
  } catch (error) {
    console.error(`\nThe demo failed. ${error instanceof Error ? error.message : error}`);
    process.exitCode = 1;
  } finally {
    await sandbox.dispose();
  }
  if (process.exitCode) return;
  console.log(`
The demo's agents and files are gone. With a coding agent of your own:

  npm start -- doctor     check this machine; any genie command runs this way
  npm run package         build the VS Code extension, a .vsix`);
}
