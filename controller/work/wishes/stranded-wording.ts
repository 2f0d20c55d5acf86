// What agents and people are told about work that no commit can carry.
import { byKind, type Stranded } from '../../domain/stranded';
import { someOf } from '../../system/git/changes';

const NAMED_FILES = 30;

const WHAT: Record<Stranded['kind'], string> = {
  ignored: 'files that git ignores',
  submodule: 'changes inside a submodule',
  link: "submodule commits that the submodule's remote lacks",
  repository: 'nested git repositories',
};

const REMEDY: Record<Stranded['kind'], string> = {
  ignored:
    'If one belongs to the work, move it, narrow the pattern in `.gitignore`, or commit it with `git add -f`. Never commit a secret or a dependency.',
  submodule:
    'A submodule is another repository, and nothing in it is merged. Make the change outside it, or signal `genie blocked --reason "<why>"` if it has to change.',
  link: 'No clone could check those out. Put the submodule back at a commit that its remote has, or signal `genie blocked --reason "<why>"` if it has to change.',
  repository:
    'To make the files part of the work, delete the `.git` in that folder, run `git rm --cached <folder>` if you have added it, and commit them.',
};

/** A paragraph for each kind, with what the agent can do about it. */
export function strandedAdvice(stranded: Stranded[]): string[] {
  return byKind(stranded).map(
    ([kind, files]) => `A merge leaves out ${WHAT[kind]}: ${someOf(files, NAMED_FILES)}. ${REMEDY[kind]}`,
  );
}

/** Such as "files that git ignores (a.js), and nested git repositories (b/)". */
export function strandedList(stranded: Stranded[]): string {
  return byKind(stranded)
    .map(([kind, files]) => `${WHAT[kind]} (${someOf(files)})`)
    .join(', and ');
}
