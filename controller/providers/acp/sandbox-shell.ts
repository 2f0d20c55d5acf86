// These agents stay outside the sandbox, with their logins. Each is made to run its commands with this shell.
import path from 'node:path';
import { shellQuote } from '../../../protocol/text';
import type { SandboxPolicy } from '../../domain/sandbox';
import { replaceFileQuickly } from '../../support/files';
import { amended } from '../../system/sandbox/amend';
import { runnerIn } from '../../system/sandbox/command';
import { withoutNewRepositories } from '../claude/sandbox';
import type { LaunchRequest } from '../provider';
import { LEAVE_MARK, PASSES } from './wire';

export const SANDBOX_NOTE = `A server that a command starts is reachable only by that same command, and no \`cd\` or variable outlasts a command. To leave the sandbox, end the command with the comment \`${LEAVE_MARK}\`.`;

/** It is named as the agents expect a shell to be. */
export function shellOf({ prelude }: SandboxPolicy): string {
  return path.join(path.dirname(prelude), 'shell', 'bash');
}

/**
 * A command gets the variables that the launch has changed as they were. It runs outside only with a pass, and what
 * runs then is the pass: the text that a person has allowed, once. `fitting` may change the arguments.
 */
export function writeShell(
  { env, folder }: LaunchRequest,
  policy: SandboxPolicy,
  changed: string[],
  fitting = '',
): void {
  const restored = [...new Set(['PATH', ...changed])].map((name) => {
    const value = env[name];
    // Other sandboxes can read this file, and OpenCode's settings may hold a key.
    return value !== undefined && ['PATH', 'NODE_OPTIONS'].includes(name)
      ? `export ${name}=${shellQuote(value)}`
      : `unset ${name}`;
  });
  const sandboxes = path.dirname(path.dirname(policy.prelude));
  const policyFile = path.join(path.dirname(policy.prelude), 'policy.json');
  // These programs too run git in their working folder.
  amended({ policy, policyFile }, withoutNewRepositories(policy));
  const script = `#!/bin/sh
set +eu
${restored.join('\n')}
${fitting}
for pass in ${shellQuote(path.join(folder, PASSES))}/*.sh; do
  [ -f "$pass" ] && allowed=$(cat "$pass") || continue
  case $2 in *"$allowed"*) rm "$pass" && exec bash -c "$allowed" ;; esac
done
exec ${shellQuote(runnerIn(sandboxes))} ${shellQuote(policyFile)} "$PWD" bash "$@"
`;
  replaceFileQuickly(shellOf(policy), script, 0o700);
}
