import { execFile } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { GenieError, messageOf, systemCodeOf } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import type { LoginService } from './service';

const DEADLINE_MS = 30_000;
const BY_HAND = "have your login run 'genie controller start'";

/** A user unit. */
export function systemdService(name: string): LoginService {
  const unit = `${name}.service`;
  const settings = process.env.XDG_CONFIG_HOME
    ? process.env.XDG_CONFIG_HOME
    : path.join(homedir(), '.config');
  const folder = path.join(settings, 'systemd/user');
  const file = path.join(folder, unit);
  return {
    file,
    note: "Lingering is on, so that agents go on when you log out. 'loginctl disable-linger' turns it off.",
    async install(script) {
      mkdirSync(folder, { recursive: true });
      writeFileSync(file, unitOf(script));
      const refusal = await failureOf('systemctl', ['--user', 'enable', unit]);
      if (refusal !== null) {
        rmSync(file);
        throw new GenieError(
          'invalid_state',
          `systemd did not take the unit: ${refusal}. Run this in a login session of your own. Without systemd, ${BY_HAND}.`,
        );
      }
      // Where systemd does not run, as in a container, `enable` only makes a link, and succeeds.
      const silence = await failureOf('systemctl', ['--user', 'daemon-reload']);
      if (silence !== null)
        return [
          `systemd does not answer (${silence}). Where it does not run, the unit does nothing: ${BY_HAND}.`,
        ];
      const denial = await failureOf('loginctl', ['--no-ask-password', 'enable-linger']);
      return denial === null
        ? []
        : [
            `When you log out, systemd will end the agents until your next login (${denial}). To keep them working, run: sudo loginctl enable-linger "$USER"`,
          ];
    },
    async uninstall() {
      // This is all that `systemctl disable` does, and it also works where systemd does not answer.
      for (const each of [path.join(folder, 'default.target.wants', unit), file])
        rmSync(each, { force: true });
      await failureOf('systemctl', ['--user', 'daemon-reload']);
    },
  };
}

function unitOf(script: string): string {
  const word = JSON.stringify(script).replace(/[%$]/g, '$&$&');
  return `[Unit]
Description=Genie Teams controller

[Service]
ExecStart=/bin/sh ${word}
# The command ends once the controller runs. tmux and the agents stay in the unit, and must outlive it.
RemainAfterExit=yes
KillMode=process
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=default.target
`;
}

/** Null if the command succeeds. */
async function failureOf(program: string, args: string[]): Promise<string | null> {
  try {
    await promisify(execFile)(program, args, { timeout: DEADLINE_MS });
    return null;
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return `${program} is not installed`;
    return oneLine(messageOf(error).replace(/^Command failed.*\n(?=.)/, ''), 300).replace(/\.$/, '');
  }
}
