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
# A remote on this machine, from which a partial clone fetches the files that it lacks.
.) [ "$1" != pack-objects ] || exec "$GENIE_GIT_PROGRAM" "$@" ;;
esac
[ "$1" = status ]
`;

const VERSION = derivedId(ENTER, HOOK, CHILD_GIT).slice(0, 8);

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

  private write(name: string, script: string): string {
    const file = path.join(this.folder, name);
    if (!existsSync(file)) replaceFileQuickly(file, `#!/bin/sh\n${script}`, 0o700);
    return file;
  }
}
