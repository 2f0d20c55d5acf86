// The shell scripts through which genie's git starts a repository's programs. They take all that differs from one
// command to the next from variables, which git-guard.ts sets.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { derivedId } from '../../support/derived-id';
import { replaceFileQuickly } from '../../support/files';

/** Runs its arguments in the sandbox, with git's settings as the user has them. */
const ENTER = `folder=$PWD
GIT_CONFIG_PARAMETERS=$GENIE_GIT_PARAMETERS
[ -n "$GIT_CONFIG_PARAMETERS" ] || unset GIT_CONFIG_PARAMETERS
unset GIT_EXEC_PATH
cd /
eval "\${GENIE_GIT_SANDBOX:?}"' /bin/sh -c '\\''cd "$0" && exec "$@"'\\'' "$folder" "$@"'
status=$?
# Git would write its messages and logs through a link that was left there.
[ -z "$GENIE_GIT_DIR" ] || find "$GENIE_GIT_DIR" "$GENIE_GIT_DIR/logs" -maxdepth 1 -type l -delete 2>/dev/null
exit $status
`;

/** Stands in for each hook. */
const HOOK = `name=\${0##*/}
hook=$GENIE_GIT_HOOKS/$name
run() { [ ! -x "$hook" ] || [ -d "$hook" ] || "\${0%/*}/../enter" "$hook" "$@"; }
replay() { [ -z "$input" ] || printf '%s\\n' "$input"; }
case $name in
reference-transaction)
  input=$(cat)
  # Git holds its locks by now, so this sees the refs that would really move, wherever HEAD was pointed and when.
  [ "$1" != prepared ] || while read -r old new ref; do
    case $old in *[!0]*) [ "$old" != "$new" ] || continue ;; esac
    case $ref in
    "refs/heads/$GENIE_GIT_BRANCH") continue ;;
    "refs/heads/$GENIE_GIT_BRANCH"+* | refs/tags/* | refs/remotes/*) [ -n "$GENIE_GIT_DIR" ] || continue ;;
    refs/heads/*) ;;
    *) continue ;;
    esac
    echo "genie: this would move $ref, which does not belong to this checkout." >&2
    exit 1
  done <<END
$input
END
  [ ! -x "$hook" ] || replay | run "$@"
  ;;
*) run "$@" ;;
esac
`;

/** The git that git itself starts. It names a nested repository, whose settings an agent may have written, by a relative path. */
const CHILD_GIT = `case \${GIT_DIR:-/} in
/*) exec "$GENIE_GIT_PROGRAM" "$@" ;;
esac
[ "$1" = status ]
`;

/** The git that commands find in a sandbox. It lets common things work that would write shared files. */
const INNER_GIT = `PATH=$(printf %s "$PATH" | tr : '\\n' | grep -vxF "\${0%/*}" | paste -sd: -)
command= key= value= count=0 skip= elsewhere=
for word; do
  if [ -n "$skip" ]; then skip=
  elif [ -z "$command" ]; then
    case $word in -c) skip=1 ;; -C) skip=1 elsewhere=1 ;; --git-dir*) elsewhere=1 ;; -*) ;; *) command=$word ;; esac
  elif [ "$word" != --local ]; then key=$value value=$word count=$((count + 1))
  fi
done
case $elsewhere$command in
config)
  # An installer of hooks, such as husky, sets again what the first set-up has set.
  [ $count != 2 ] || case $key in
  -*) ;;
  *.*) now=$(git config --get "$key") && [ "$now" = "$value" ] && exit ;;
  esac
  ;;
stash)
  # All worktrees share one stash with the user. A backup, such as lint-staged's, goes to one of the sandbox's own.
  if common=$(git rev-parse --git-common-dir) && [ ! -w "$common/refs" ]; then
    common=$(cd "$common" && pwd) top=$(git rev-parse --show-toplevel) head=$(git rev-parse HEAD) || exit
    # In the main checkout the changes may be the user's, and would be lost with the sandbox. A hook puts them back.
    [ -n "$GIT_INDEX_FILE" ] || [ -f "$top/.git" ] || exec git "$@"
    home=$(git rev-parse --absolute-git-dir) || exit
    index=\${GIT_INDEX_FILE:-$home/index} own=$TMPDIR/stash.git
    # In a worktree's git folder it outlives the sandbox, and goes to the trash with the worktree.
    [ ! -f "$top/.git" ] || [ ! -w "$home" ] || own=$home/genie-stash.git
    if [ ! -L "$own/objects" ]; then
      format=$(git rev-parse --show-object-format)
      (unset GIT_DIR GIT_WORK_TREE; git init --quiet --bare --template= --object-format="$format" "$own") || exit
      git config --file "$own/config" core.bare false
      git config --file "$own/config" include.path "$common/config"
      rm -r "$own/objects"
      ln -s "$common/info" "$common/lfs" "$common/objects" "$own"
    fi
    echo "$head" >"$own/HEAD"
    export GIT_DIR="$own" GIT_WORK_TREE="$top" GIT_INDEX_FILE="$index"
    if [ "$own" = "$home/genie-stash.git" ]; then
      git "$@"
      status=$?
      # A copy among the worktree's refs keeps gc away from its commits, and shows them outside the sandbox.
      for refs in refs logs/refs; do
        rm -f "$home/$refs/worktree/stash"
        [ ! -s "$own/$refs/stash" ] || { mkdir -p "$home/$refs/worktree" && cp "$own/$refs/stash" "$home/$refs/worktree"; }
      done
      exit $status
    fi
  fi
  ;;
esac
case $command in
commit | cherry-pick | revert | rebase | merge | pull | am | reset | checkout | switch | stash)
  [ -z "$elsewhere" ] && common=$(git rev-parse --git-common-dir 2>/dev/null) && [ ! -w "$common/refs" ] || exec git "$@"
  if [ "$command" = commit ]; then
    # Git puts its own programs first on a hook's PATH, so this script has to be among them.
    programs=$TMPDIR/git-programs
    [ -e "$programs/git" ] || { mkdir -p "$programs"; ln -s "$(git --exec-path)"/git-* "$0" "$programs"; } 2>/dev/null
    [ ! -e "$programs/git" ] || export GIT_EXEC_PATH="$programs"
  fi
  [ ! -w "$common" ] && errors=$(mktemp) || exec git "$@"
  # Git locks packed-refs even to delete a worktree's own CHERRY_PICK_HEAD. Left there, it would stop every merge.
  git "$@" 2>"$errors"
  status=$?
  if [ $status = 0 ] && grep -q packed-refs.lock "$errors"; then
    own=$(git rev-parse --git-dir)
    rm -f "$own/CHERRY_PICK_HEAD" "$own/REVERT_HEAD" "$own/AUTO_MERGE"
    [ -d "$own/rebase-merge" ] || [ -d "$own/rebase-apply" ] || rm -f "$own/REBASE_HEAD"
  fi
  grep -av packed-refs.lock "$errors" >&2
  rm -f "$errors"
  exit $status
  ;;
esac
exec git "$@"
`;

const VERSION = derivedId(ENTER, HOOK, CHILD_GIT, INNER_GIT).slice(0, 8);

/** Writes the scripts when they are first needed, in a folder that sandboxes can read but not write. */
export class GitScripts {
  private readonly folder: string;

  constructor(parent: string) {
    this.folder = path.join(parent, `git-${VERSION}`);
  }

  enter(): string {
    return this.write('enter', ENTER);
  }

  /** A folder for `core.hooksPath` with just these hooks. */
  hooks(names: string[]): string {
    const folder = `hooks-${derivedId(...[...new Set(names)].sort()).slice(0, 8)}`;
    this.enter();
    for (const name of names) this.write(path.join(folder, name), HOOK);
    return path.join(this.folder, folder);
  }

  /** A folder for GIT_EXEC_PATH. */
  execPath(): string {
    return path.dirname(this.write('exec/git', CHILD_GIT));
  }

  /** The folder of the sandbox's own git. */
  inner(): string {
    return path.dirname(this.write('inner/git', INNER_GIT));
  }

  /** The words that run a program in a sandbox with this PATH, and the sandbox's own git ahead of it. */
  innerPath(searchPath: string | undefined): string[] {
    return ['env', `PATH=${[this.inner(), searchPath].filter(Boolean).join(path.delimiter)}`];
  }

  private write(name: string, script: string): string {
    const file = path.join(this.folder, name);
    if (!existsSync(file)) replaceFileQuickly(file, `#!/bin/sh\n${script}`, 0o700);
    return file;
  }
}
