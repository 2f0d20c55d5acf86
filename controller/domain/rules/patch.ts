/** OpenCode needs no space after the colon. */
const PATCHED_FILE = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$/gm;

/** The files that a patch for `apply_patch` changes. */
export function patchedFiles(patch: string): string[] {
  return [...patch.matchAll(PATCHED_FILE)].map(([, file = '']) => file.trim());
}
