/** Work in a worktree that no commit of the repository can carry. */
export interface Stranded {
  /** From the top of the worktree. A repository ends in a slash. */
  file: string;
  /**
   * `submodule` is a change inside one, or in its empty folder. `link` is a submodule that is at a commit
   * which its remote lacks.
   */
  kind: 'ignored' | 'submodule' | 'link' | 'repository';
}

/** The files of each kind that has any. */
export function byKind(stranded: Stranded[]): [Stranded['kind'], string[]][] {
  const files = new Map<Stranded['kind'], string[]>();
  for (const { file, kind } of stranded) files.set(kind, [...(files.get(kind) ?? []), file]);
  return [...files];
}
