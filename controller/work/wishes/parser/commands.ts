/** Programs whose names are no English words, so that they are a command even without backticks. */
const TOOLS =
  'npm|npx|pnpm|yarn|bunx?|deno|tsx|tsc|jest|vitest|mocha|eslint|biome|pytest|tox|nox|ruff|mypy|pyright|flake8|pylint|uvx?|pipenv|python[23]?|cargo|golangci-lint|gofmt|mvnw?|gradlew?|dotnet|rspec|rubocop|phpunit|phpstan|ctest|cmake|bazel|xcodebuild|shellcheck|actionlint|curl|wget|grep|rg|jq|psql|kubectl';
const WORDS =
  'make|go|just|task|node|bash|sh|git|gh|test|diff|cmp|cd|ls|cat|find|echo|env|timeout|docker|poetry|pip3?|bundle|rake|rails|ruby|php|composer|mix|swift|flutter|dart|zig|sbt|nx|turbo|playwright|cypress|prettier|black|terraform|helm|pre-commit';
const PREFIX = String.raw`^[!(\s]*(?:\w+=\S*\s+)*`;
const SCRIPT = String.raw`(?:(?:\.|bin|scripts?|vendor/bin)/[\w/-]*\w|[\w./-]+\.(?:sh|bash))(?:\s|$)|\./\S+\s`;
const ALONE = 'make|pytest|tox|nox|jest|vitest|mocha|tsc|rspec|rubocop|phpunit|ctest|mypy|pyright|flake8';
const COMMAND = new RegExp(
  String.raw`${PREFIX}(?:(?:${TOOLS}|${WORDS})\s+[^\s=:]|(?:${ALONE})$|\[\[? |${SCRIPT}|[a-z][\w./-]* (?:.* )?(?:--?[a-z]|&& ))`,
);
const CHECKS =
  /(?:^|[\s/:_-])(?:tests?|unittest|specs?|lint|checks?|type-?check|verify|validate|build|vet|clippy|e2e|smoke|tsc|pytest|jest|vitest|mocha|eslint|rspec|rubocop|phpunit|ctest|mypy|pyright|flake8|tox|shellcheck)(?:$|[\s:_-]|\.sh)/;
/** As in `node test/a.js` or `python check.py`. */
const CHECK_SCRIPT =
  /^(?:(?:node|tsx|bun|python3?|ruby|php|bash|sh) |\.\/)(?:\S*[/._-])?(?:tests?|spec|check|verify|validate|smoke)[/._-]\S/;
const SETS_UP =
  /^(?:git (?:add|commit|push|checkout|switch|mv|rm|tag|merge|rebase|revert|reset|stash)|gh |mkdir|touch|cp |mv |rm |chmod|(?:\S+ ){1,3}(?:i|install|add|remove|uninstall|init|new|generate|create|publish|deploy)(?: |$))/;
const SERVES =
  /^(?:(?:npm|pnpm|yarn|bun|make|just)(?: run)? (?:dev|start|serve|watch|preview)|.* (?:runserver|--watch)|(?:bin\/)?rails s(?:erver)?)(?: (?!.*&$)|$)/;
const UNQUOTED = new RegExp(
  String.raw`(?:^|: |\b[Rr]un )((?:(?:${TOOLS}) [-\w.]|(?:make|go|just|mix) (?:test|check|lint|vet|build)\b|(?:pytest|tox|rspec)$|\./\w).*)`,
);
const MAX_LENGTH = 400;

/** Whether the code is a command, judging by its program or options, rather than a name, a value or a message. */
export function isCommand(code: string): boolean {
  return COMMAND.test(firstLineOf(code));
}

/** Looser than `isCommand`: it accepts an unknown program, as in `genie doctor`, but not prose such as `Saved now`. */
export function mayBeCommand(code: string): boolean {
  return isCommand(code) || /^[a-z][\w./-]* +[^\s=:{(]/.test(code.slice(0, MAX_LENGTH));
}

/** Whether the code names a file, a route or a function call. */
export function isName(code: string): boolean {
  return !isCommand(code) && /^\S*(?:\.\w+(?::\S+)?|\/|\(\))$|^[A-Z]+ \//.test(code.slice(0, MAX_LENGTH));
}

/** Whether the code runs tests, a linter, a compiler or the like, and so reads as a check wherever it stands. */
export function isCheck(code: string): boolean {
  return (
    !code.startsWith('#!') &&
    stepsOf(code).some((step) => {
      const start = step.slice(0, MAX_LENGTH);
      return (
        isCommand(start) &&
        (CHECKS.test(start) || CHECK_SCRIPT.test(start)) &&
        !/^(?:cd|ls|cat|echo|git) /.test(start) &&
        !SETS_UP.test(start)
      );
    })
  );
}

/** Whether the code installs, commits or writes something, which makes it a step of the work and not a check. */
export function setsUp(code: string): boolean {
  return stepsOf(code).some((step) => SETS_UP.test(step.slice(0, MAX_LENGTH)));
}

/** Whether the code starts a server or a watcher, and so would never end. */
export function serves(code: string): boolean {
  return stepsOf(code).some((step) => SERVES.test(step.slice(0, MAX_LENGTH)));
}

/** A command that stands in prose without backticks, with the rest of its line. */
export function unquotedCommandIn(prose: string): string | undefined {
  return UNQUOTED.exec(prose.slice(0, MAX_LENGTH))?.[1];
}

/** A script's commands, roughly: enough to tell what kind they are, and whether another script has them too. */
export function stepsOf(code: string): string[] {
  return code
    .split(/\n|&&|;/)
    .map((step) =>
      step
        .replace(/(?:^|\s)#.*/, '')
        .trim()
        .replace(/^\$ /, ''),
    )
    .filter((step) => step !== '');
}

function firstLineOf(code: string): string {
  const first = code.split('\n').find((line) => !/^\s*(?:#|$)/.test(line)) ?? '';
  return first.trim().replace(/^\$ /, '').slice(0, MAX_LENGTH);
}

/** In a pasted terminal session, the commands are the lines after `$ `; the others are their output. */
export function withoutPrompts(code: string): string {
  const all = code.split('\n');
  if (
    !all
      .find((line) => !/^\s*(?:#|$)/.test(line))
      ?.trimStart()
      .startsWith('$ ')
  )
    return code;
  let continues = false;
  const lines = all.map((line) => {
    const command = continues ? line : (/^\s*\$ (.*)/.exec(line)?.[1] ?? '');
    continues = command.endsWith('\\');
    return command;
  });
  return lines.join('\n').trimEnd();
}
