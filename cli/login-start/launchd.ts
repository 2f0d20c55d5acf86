import { mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import type { LoginService } from './service';

/** A launch agent. launchd loads the folder's files at each login. */
export function launchdService(name: string): LoginService {
  const label = `genie-teams.${name}`;
  const file = path.join(homedir(), 'Library/LaunchAgents', `${label}.plist`);
  return {
    file,
    async install(script) {
      await mkdir(path.dirname(file), { recursive: true });
      // launchd refuses a file that others may write.
      await writeFile(file, plistOf(label, script), { mode: 0o644 });
      return [];
    },
    uninstall: () => rm(file, { force: true }),
  };
}

/** Without the last two keys, launchd would end what the command leaves running, and slow it down. */
export function plistOf(label: string, script: string): string {
  const text = script.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>${label}</string>
  <key>ProgramArguments</key><array><string>/bin/sh</string><string>${text}</string></array>
  <key>RunAtLoad</key><true/>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`;
}
