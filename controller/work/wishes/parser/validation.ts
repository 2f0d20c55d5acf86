import { oneLine } from '../../../../protocol/text';
import type { Block } from './blocks';
import { stepsOf } from './commands';
import type { Fate } from './inline-checks';
import { fieldsNamed, fieldsOf } from './labels';
import type { Report } from './report';
import { checkScript } from './script';
import { sightingsIn, type Sighting } from './sightings';

interface Owner {
  /** Null for a wish that runs as one group. */
  id: string | null;
  line: number;
  blocks: Block[];
  /** The whole plan's checks, for the group that ends it. */
  inherited: Sighting[];
}

const MAX_SCRIPT_LENGTH = 65_536;
const PREPARES = /^(?:(?:cd|pushd|export|source|\.) [^|]*|\w+=\S*)$/;
const RUNNER = /^(?:npx|bunx|(?:npm|bun|pnpm|yarn|uv|poetry) (?:run|exec)|npm|pnpm|yarn) /;
const LOCAL_TOOL = /^(?:tsc|tsx|biome|eslint|prettier|jest|vitest|mocha|playwright|cypress)\b/;
const REMEDIES: Partial<Record<Fate, string>> = {
  'in-prose':
    'stands in prose, so it is not run. If it is a check, give it a bullet or a bash fence of its own.',
  unquoted: 'is not run. If it is a command, put it in backticks.',
  'must-fail': 'is expected to fail, so it is not run: a check must exit 0. Write "! " before the command.',
  serves: 'would never end, so it is not run. Check it with a script that ends, or move it to "QA Criteria".',
  'not-shell': 'is in a block that is not run. If it holds commands, mark it as bash.',
  described: 'looks like a check, but is not run. If it is one, put it under "**Validation:**".',
  unlabelled: 'looks like a check, but is not run. If it is one, put it under "**Validation:**".',
};

export function isRun({ fate }: Sighting): boolean {
  return fate === 'run' || fate === 'run-with-prose';
}

/** A test for whether these checks already run a command, ignoring a runner such as `npx`. */
function coverageOf(checks: string[]): (code: string) => boolean {
  const bare = (step: string): string => step.replace(RUNNER, '');
  const steps = new Set(checks.flatMap(stepsOf).map(bare));
  const withPaths = [...steps]
    .filter((step) => step.includes('/'))
    .slice(0, 50)
    .map((step) => step.split(' ', 50));
  // `jest test/a.test.ts` is run by `jest test/`, and by a longer list of files.
  const isAmongFiles = (step: string): boolean =>
    step.includes('/') &&
    withPaths.some((own) =>
      step
        .split(' ', 50)
        .every((word) => own.some((each) => each === word || (each.endsWith('/') && word.startsWith(each)))),
    );
  return (code) =>
    stepsOf(code)
      .map(bare)
      .every((step) => steps.has(step) || isAmongFiles(step));
}

/** Marks a check outside a validation as not run if it may need the others' `cd`, or a runner such as `npx`. */
function withDoubts(sightings: Sighting[]): Sighting[] {
  const isMoved = sightings.some(
    (each) => isRun(each) && each.place !== 'elsewhere' && /^cd /.test(each.code),
  );
  return sightings.map((each) =>
    each.place === 'elsewhere' && isRun(each) && (isMoved || LOCAL_TOOL.test(each.code))
      ? { ...each, fate: 'unlabelled' }
      : each,
  );
}

/** A group's checks. What looks like one and is not among them is reported as left out. */
export function readChecks({ id, line, blocks, inherited }: Owner, report: Report): string[] {
  const sightings = withDoubts([...sightingsIn(blocks), ...inherited].sort((a, b) => a.line - b.line));
  const isStated = (each: Sighting): boolean => isRun(each) && each.place !== 'elsewhere';
  const isRepeated = coverageOf(sightings.filter(isStated).map(({ code }) => code));
  const run = sightings.filter((each) => isStated(each) || (isRun(each) && !isRepeated(each.code)));
  const checks = [...new Set(run.map(({ code }) => code))];
  const [label] = fieldsNamed(fieldsOf(blocks), 'validation');
  if (checks.reduce((length, code) => length + code.length, 0) > MAX_SCRIPT_LENGTH) {
    const message = `A validation may have ${MAX_SCRIPT_LENGTH} characters at most. Put it in a script of the repository, and call that.`;
    report.error(label?.block.line ?? line, 'validation-too-long', message);
    return [];
  }

  for (const { code, line, fate } of run) {
    checkScript(code, line, report);
    if (stepsOf(code).every((step) => PREPARES.test(step))) {
      const message = `Each check starts at the root in a shell of its own, so this does nothing for the next. Join them with "&&", or put them in one fence.`;
      report.warn(line, 'validation-no-effect', message);
    }
    if (fate === 'run') continue;
    const message = 'Only the command in this line is run, and it must exit 0. The rest is for the reviewer.';
    report.warn(line, 'validation-with-prose', message);
  }
  const isCovered = coverageOf(checks);
  const hasStated = sightings.some(isStated);
  for (const sighting of sightings) {
    if (isRun(sighting) || isCovered(sighting.code)) continue;
    // If the group has a validation, a command that a criterion only describes is left to the reviewer.
    if (sighting.fate === 'described' && hasStated) continue;
    const remedy = REMEDIES[sighting.fate];
    if (remedy !== undefined) omitCheck(sighting, id, remedy, report);
    else if (checks.length === 0) {
      const message =
        'This is prose for the reviewer: the code in it is not run. Put commands in a bash fence.';
      report.warn(sighting.line, 'validation-not-run', message);
    }
  }
  if (checks.length > 0) return checks;
  const name = id === null ? 'The wish' : `Group ${id}`;
  report.warn(
    label?.block.line ?? line,
    'no-validation',
    label
      ? `${name} has no command under Validation, so only the reviewer checks it. Put one in a bash fence.`
      : `${name} has no validation, so only the reviewer checks it. Add "**Validation:**" and a bash fence.`,
  );
  return [];
}

/** Reports the checks outside the groups that no group has too. */
export function omitChecksOutside(sightings: Sighting[], checks: string[], report: Report): void {
  const isCovered = coverageOf(checks);
  const remedy =
    'belongs to no group, so it is not run. Move it into the validation of one; all checks run again on the final result.';
  for (const sighting of sightings) if (!isCovered(sighting.code)) omitCheck(sighting, null, remedy, report);
}

function omitCheck({ line, code }: Sighting, group: string | null, remedy: string, report: Report): void {
  const quote = code.includes('\n') ? stepsOf(code).join('; ') : code;
  const message = `"${oneLine(quote, 60)}" ${remedy}`;
  report.omit({ line, code: 'validation-not-run', message, kind: 'check', group, quote });
}
