// Whether this machine can start a sandbox. It asks the system and not genie, so that a fault in genie fails the tests.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { SANDBOX_PROGRAMS, which } from './programs.mjs';

// This helper makes a second namespace within the first, which some systems forbid by itself.
const HELPER = `../../node_modules/@anthropic-ai/sandbox-runtime/vendor/seccomp/${process.arch}/apply-seccomp`;

function trial() {
  if (process.platform === 'darwin') return ['sandbox-exec', '-p', '(version 1)(allow default)', 'true'];
  const apart = ['--unshare-user', '--unshare-net', '--unshare-pid'];
  const mounts = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];
  return ['bwrap', ...apart, ...mounts, fileURLToPath(new URL(HELPER, import.meta.url)), 'true'];
}

/** Why no sandbox can start here, or null if one can. */
export function sandboxObstacle() {
  const missing = Object.keys(SANDBOX_PROGRAMS).filter((name) => !which(SANDBOX_PROGRAMS[name]));
  if (missing.length > 0) return `not installed: ${missing.join(', ')}`;
  const [program, ...args] = trial();
  const { status, stderr, error } = spawnSync(program, args, { encoding: 'utf8' });
  return status === 0 ? null : (error?.message ?? stderr.trim().split('\n')[0]) || `${program} failed`;
}
