/** Rewrites a check so that, run with `bash -c`, it fails when any part of it fails. */
export function strictScript(script: string): string {
  return `set -e; ${script}`;
}
