import { createHash } from 'node:crypto';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Sandbox } from './sandbox';

/** Gives both providers a Stop hook of the user's own, trusted as Codex's dialog would. */
export function addStopHook(box: Sandbox, script: string): void {
  const command = path.join(box.root, 'stop-hook');
  writeFileSync(command, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const settings = path.join(box.home, '.claude/settings.json');
  const hooks = { Stop: [{ hooks: [{ type: 'command', command }] }] };
  writeFileSync(settings, JSON.stringify({ ...JSON.parse(readFileSync(settings, 'utf8')), hooks }));
  const config = path.join(box.home, '.codex/config.toml');
  const hashed = { event_name: 'stop', hooks: [{ async: false, command, timeout: 60, type: 'command' }] };
  appendFileSync(
    config,
    `
[[hooks.Stop]]
hooks = [{ type = "command", command = "${command}", timeout = 60 }]
[hooks.state."${config}:stop:0:0"]
trusted_hash = "sha256:${createHash('sha256').update(JSON.stringify(hashed)).digest('hex')}"
`,
  );
}
