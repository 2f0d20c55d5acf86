export type ErrorCode =
  | 'usage'
  | 'timeout'
  | 'controller_lost'
  | 'controller_failed'
  | 'unknown_method'
  | 'not_found'
  | 'ambiguous'
  | 'already_exists'
  | 'invalid_name'
  | 'invalid_folder'
  | 'invalid_settings'
  | 'invalid_state'
  | 'invalid_wish'
  | 'not_a_transcript'
  | 'limit_exceeded'
  | 'unsupported'
  | 'forbidden'
  | 'tmux_missing'
  | 'tmux_failed'
  | 'provider_missing'
  | 'git_missing'
  | 'git_failed'
  | 'not_a_repository'
  | 'setup_failed'
  | 'sandbox_unavailable'
  | 'unsaved_work'
  | 'needs_force'
  | 'conflict_markers'
  | 'merge_conflict'
  | 'check_failed'
  | 'commit_hook_failed'
  | 'unpublishable'
  | 'database_unavailable'
  | 'database_too_new'
  | 'disk_full'
  | 'invalid_export'
  | 'export_failed'
  | 'host_taken'
  | 'host_offline'
  | 'host_refused'
  | 'on_other_host'
  | 'delivery_failed'
  | 'rate_limited'
  | 'stale_prompt'
  | 'no_such_option'
  | 'already_resolved'
  | 'denied'
  | 'prompt_stalled'
  | 'session_closed'
  | 'agent_gone'
  | 'gh_failed'
  | 'internal';

/** Further fields for a JSON error, such as the `candidates` of `ambiguous`. */
export type ErrorDetails = Record<string, unknown>;

/** A failure that a user can act on: its message names the cause and the remedy. */
export class GenieError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: ErrorDetails = {},
  ) {
    super(message);
  }
}

/** The JSON-RPC error number of every `GenieError`; its `data` is `{ ...details, code }`. */
export const GENIE_RPC_ERROR = 1;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The message without its remedy, where that is a command and the error has a `cause` in its details. */
export function causeOfError(error: unknown): string {
  const cause = error instanceof GenieError ? error.details.cause : undefined;
  return typeof cause === 'string' ? cause : messageOf(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
