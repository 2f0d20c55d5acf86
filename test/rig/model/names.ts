import { createHash } from 'node:crypto';

/** Stands in for a conversation's id where the program sends none. */
export function fingerprint(...opening: unknown[]): string {
  return createHash('sha1').update(JSON.stringify(opening)).digest('hex');
}

/** Respells a script's `mcp__<server>__<tool>`. In `prefix`, `$1` is the server. */
export function mcpName(name: string, prefix: string): string {
  return name.replace(/^mcp__(.+?)__/, prefix);
}
