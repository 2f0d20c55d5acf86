// The `git` that commands find in a sandbox.
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { shellQuote } from '../../../../protocol/text';
import type { SandboxPolicy } from '../../../domain/sandbox';
import { derivedId } from '../../../support/derived-id';
import { replaceFileQuickly } from '../../../support/files';
import { ASIDE, gitCopyBundle, type Sandbox } from '../command';

/** These only read, or write what no copy could hand over. They run on the repository itself, and start at once. */
const DIRECT =
  `blame check-attr check-ignore count-objects describe diff-files diff-index for-each-ref fsck gc ls-files ls-remote
maintenance merge-base name-rev pack-refs prune push remote repack shortlog show-ref status submodule var worktree`.split(
    /\s/,
  );

/** So do these, unless they name the stash in a worktree: the repository's own is the user's. */
const READS_COMMITS = 'cat-file diff diff-tree grep log ls-tree reflog rev-list rev-parse show'.split(' ');

/** Within a command that works on a copy, such as in its hooks, GENIE_GIT_COPY names that. */
const SCRIPT = `PATH=$(printf %s "$PATH" | tr : '\\n' | grep -vxF -e "\${0%/*}" -e "$own" | paste -sd: -)
[ "$GIT_DIR" != "$GENIE_GIT_COPY" ] || unset GIT_DIR
command= options= key= value= at=0 count=0 skip= stash=
for word; do
  at=$((at + 1))
  if [ -n "$command" ]; then
    [ "$word" = --local ] || key=$value value=$word count=$((count + 1))
    case \${word#refs/} in stash | stash[@^~:]* | stash..* | *..stash*) stash=$own_stash ;; esac
    continue
  fi
  case $skip$word in
  -c | -C | --git-dir | --work-tree | --namespace) skip=-- ;;
  -*) skip= ;;
  *) command=$word; continue ;;
  esac
  options="$options \\"\\\${$at}\\""
done
case $command in
config)
  # An installer of hooks, such as husky, sets again what the first set-up has set.
  [ $count != 2 ] || case $key in
  -*) ;;
  *.*) now=$(eval "git $options"' config --get "$key"') && [ "$now" = "$value" ] && exit ;;
  esac
  exec git "$@"
  ;;
'' | clone | help | init | version) exec git "$@" ;;
${READS_COMMITS.join(' | ')}) [ -d "$GENIE_GIT_COPY" ] || [ -n "$stash" ] || exec git "$@" ;;
${DIRECT.join(' | ')}) [ -d "$GENIE_GIT_COPY" ] || exec git "$@" ;;
esac
[ -n "$folder" ] && [ "$(eval "git $options rev-parse --absolute-git-dir" 2>/dev/null)" = "$folder" ] || exec git "$@"
[ ! -d "$GENIE_GIT_COPY" ] || { export GIT_DIR="$GENIE_GIT_COPY"; exec git "$@"; }
[ -x "$node" ] || node=node
export ${ASIDE}NODE_OPTIONS="$NODE_OPTIONS" NODE_OPTIONS= ELECTRON_RUN_AS_NODE=1
exec "$node" --no-warnings "$program" "$policy" "$command" "$@"
`;

let bundle: { name: string; text: string } | undefined;

export function innerGitOf({ prelude }: SandboxPolicy): string {
  return path.join(path.dirname(prelude), 'bin/git');
}

/** Gives its folder. The program behind it is copied to `programs`, where it outlasts the installation. */
export function writeInnerGit(programs: string, { policy, policyFile }: Sandbox): string {
  if (!bundle) {
    const text = readFileSync(gitCopyBundle(), 'utf8');
    bundle = { name: `git-copy-${derivedId(text).slice(0, 8)}.js`, text };
  }
  const [program, file] = [path.join(programs, bundle.name), innerGitOf(policy)];
  if (!existsSync(program)) replaceFileQuickly(program, bundle.text);
  const own = path.dirname(file);
  const values = {
    own,
    folder: policy.checkout?.gitDir ?? '',
    own_stash: policy.checkout?.gitDir === policy.commonDir ? '' : 'yes',
    node: process.execPath,
    program,
    policy: policyFile,
  };
  const variables = Object.entries(values).map(([name, value]) => `${name}=${shellQuote(value)}`);
  replaceFileQuickly(file, `#!/bin/sh\nset +eu\n${variables.join(' ')}\n${SCRIPT}`, 0o700);
  return own;
}

/** The words that run a program in a sandbox with this PATH, and the sandbox's own git ahead of it. */
export function withInnerGit({ policy }: Sandbox, searchPath: string | undefined): string[] {
  return [
    'env',
    `PATH=${[path.dirname(innerGitOf(policy)), searchPath].filter(Boolean).join(path.delimiter)}`,
  ];
}
