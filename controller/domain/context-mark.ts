/** Claude Code marks a long context window as `[1m]`, which is no part of the model's name. */
export const CONTEXT_MARK = /\[\w+\]$/;
