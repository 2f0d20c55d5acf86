import path from 'node:path/posix';
import type { Git } from '../../../system/git/run';
import { runsOnly } from './named-tests';
import { onlyGainsTests, testsAskedFor } from './new-tests';
import { restorerOf } from './parts';
import { Prose } from './prose';
import { Reach } from './reach';
import { isRunner, isTestCase, isTestFile, mayBeTestFile, toolOf } from './test-files';
import { Tree, type Entry } from './trees';

export interface Change {
  before: string;
  after: string;
  checks: string[];
  /** The group's Markdown. */
  assignment: string;
}

export interface FormerTests {
  files: string[];
  /** A dangling commit: `after`, with those files as they were. */
  commit: string;
  /** The checks whose failure on that commit shows nothing: they run only new tests, which may need the new helpers. */
  excused: string[];
}

/** Words in a tool's settings that can leave out tests or findings, or take over the run. */
const NARROWS =
  /skip|xfail|ignore|exclu|select|grep|invert|\bspec\b|match|regex|include|\bfiles\b|roots|testpaths|python_|addopts|filter|pattern|dry|passWithNo|exit|autouse|def pytest_|\boff\b|disable|allow/i;
/** Languages in which a test that is there twice does not compile. */
const COMPILED = /\.(go|java|kt|scala|cs|fs|swift)$/;
const INTERPRETED = /\.([cm]?[jt]sx?|py|rb|php)$/;
/** Where a project names the tools that it uses. */
const MANIFESTS = ['package.json', 'pyproject.toml', 'Gemfile', 'Makefile'];

/** The existing tests, and what runs them, that a change has touched; null if there are none. */
export async function formerTests(git: Git, change: Change): Promise<FormerTests | null> {
  const [before, after] = await Promise.all([Tree.of(git, change.before), Tree.of(git, change.after)]);
  await before.load(MANIFESTS);
  const manifests = await Promise.all(MANIFESTS.map((file) => before.text(file)));
  const comparison = new Comparison(before, after, change, manifests.join('\n'));
  const edits = await comparison.putBack();
  if (edits.size === 0) return null;
  const files = [...edits.keys()].sort();
  for (const file of await comparison.strandedTests(files)) edits.set(file, null);
  const commit = await after.commitWith(edits, 'Put the tests back as they were');
  return { files, commit, excused: await comparison.excusedChecks(files) };
}

class Comparison {
  private readonly prose: Prose;
  private readonly reach: Reach;
  private readonly changed: string[];
  private readonly newTests: string[];
  private readonly askedFor: string[];
  private formerFiles?: { tests: string[]; tools: Set<string | undefined> };

  constructor(
    private readonly before: Tree,
    private readonly after: Tree,
    private readonly change: Change,
    private readonly manifests: string,
  ) {
    this.prose = new Prose(change.assignment, change.checks);
    this.reach = new Reach(before, after, this.prose);
    this.changed = [...new Set([...before.files, ...after.files])].filter(
      (file) => before.entries.get(file)?.object !== after.entries.get(file)?.object,
    );
    this.newTests = this.changed.filter((file) => !before.has(file) && isTest(file));
    this.askedFor = testsAskedFor(change.checks);
  }

  async putBack(): Promise<Map<string, Entry | string | null>> {
    const { before, after, prose, reach } = this;
    for (const check of this.change.checks) await reach.follow(check);
    const isRead = (file: string): boolean =>
      restorerOf(file, false) !== undefined ||
      toolOf(file) !== undefined ||
      (this.askedFor.length > 0 && isTest(file));
    const read = this.changed.filter(isRead);
    await Promise.all([before.load(read), after.load(read)]);

    const edits = new Map<string, Entry | string | null>();
    for (const file of this.changed) {
      const former = before.entries.get(file);
      const tool = toolOf(file);
      const reached = reach.entries.get(file);
      const restore = restorerOf(file, reached !== undefined);
      const isWhole =
        tool !== undefined ||
        reach.scripts.has(file) ||
        (reach.expects(file) && !prose.asksToExpectOtherwise(path.basename(file))) ||
        // The manifest of a test folder is restored only in part, because it may gain dependencies.
        (isTestFile(file) && !(restore && /^(e2e|tests?)\/[^/]+\.(json|toml)$/.test(file))) ||
        (mayBeTestFile(file) && !prose.asksToChange(path.basename(file)));
      if (former && isWhole) {
        if (!(await this.gainsWhatIsAsked(file))) edits.set(file, withMode(former, after.entries.get(file)));
      } else if (tool !== undefined) {
        const text = `${path.basename(file)}\n${await after.text(file)}`;
        if (!this.isOrdered(path.basename(file)) && this.mayHide(file, tool, text)) edits.set(file, null);
      } else if (restore && !isWhole) {
        const [was, is] = [await before.text(file), await after.text(file)];
        const mayHide = (name: string, text: string): boolean => this.mayHide(file, name, text);
        const text = restore({ before: was, after: is, reached: reached ?? new Set(), mayHide });
        if (text !== is) edits.set(file, text);
      }
    }
    return edits;
  }

  /** New tests that would fail for no other reason than that these files are put back. */
  async strandedTests(files: string[]): Promise<string[]> {
    const hasOldSupport = files.some((file) => !isTest(file));
    const twins = new Set(files.filter((file) => COMPILED.test(file)).flatMap(placesOf));
    const runners = this.changed.filter((file) => restorerOf(file, false) && !file.endsWith('.rs'));
    const texts = await Promise.all(runners.map((file) => this.after.text(file)));
    const commands = [...this.change.checks, ...texts].join('\n');
    const folders = new Set(this.before.files.map((file) => path.dirname(file)));
    const stranded: string[] = [];
    for (const file of this.newTests) {
      const folder = path.dirname(file);
      const stem = path.basename(file).replace(/^test_|([._](test|spec))?\.\w+$/g, '');
      const isNamed =
        commands.includes(stem) || (!folders.has(folder) && commands.includes(path.basename(folder)));
      const text = this.askedFor.length > 0 ? await this.after.text(file) : '';
      if (isNamed || this.askedFor.some((name) => text.includes(name))) continue;
      const isTwin = COMPILED.test(file) && placesOf(file).some((place) => twins.has(place));
      if (isTwin || (hasOldSupport && INTERPRETED.test(file))) stranded.push(file);
    }
    return stranded;
  }

  async excusedChecks(files: string[]): Promise<string[]> {
    const { reach, after, newTests, change } = this;
    const isSupport = (file: string): boolean =>
      (isTestFile(file) || mayBeTestFile(file)) &&
      !(isTest(file) || reach.scripts.has(file) || reach.expects(file)) &&
      (toolOf(file) === undefined || path.basename(file) === 'conftest.py');
    if (!files.every(isSupport)) return [];
    const verdicts = await Promise.all(change.checks.map((check) => runsOnly(check, newTests, after)));
    return change.checks.filter((_, index) => verdicts[index]);
  }

  private async gainsWhatIsAsked(file: string): Promise<boolean> {
    if (this.askedFor.length === 0 || !isTest(file)) return false;
    return onlyGainsTests(await this.before.text(file), await this.after.text(file), this.askedFor);
  }

  private isOrdered(name: string): boolean {
    return this.prose.asksToChange(name) || this.change.checks.some((check) => check.includes(name));
  }

  /** Whether new settings in this file may hide an existing test or finding. */
  private mayHide(file: string, tool: string, text: string): boolean {
    this.formerFiles ??= {
      tests: this.before.files.filter(isTest),
      tools: new Set(this.before.files.map(toolOf)),
    };
    const { tests, tools } = this.formerFiles;
    if (!isRunner(tool)) {
      const isBroughtIn = !tools.has(tool) && !this.manifests.includes(tool) && this.prose.asksToChange(tool);
      return !isBroughtIn && NARROWS.test(text);
    }
    const folder = path.dirname(file);
    const governs = tests.some((test) => folder === '.' || test.startsWith(`${folder}/`));
    return governs && (this.newTests.length === 0 || NARROWS.test(text));
  }
}

/**
 * Whether the file is a test, by its name or, as for mocha and tap, by being code in a test
 * folder that is no helper.
 */
function isTest(file: string): boolean {
  if (isTestCase(file)) return true;
  const isSupport = /helper|util|setup|fixture|support|mock|common|conftest|__init__|\.config\./i.test(file);
  return /(^|\/)(tests?|__tests__|spec)\//.test(file) && INTERPRETED.test(file) && !isSupport;
}

/** Where a moved test is likely to be: in the same folder, or under the same name. */
function placesOf(file: string): string[] {
  return [`${path.dirname(file)}/`, path.basename(file)];
}

/** The former entry, but executable if the file is now, since that change can't weaken a test. */
function withMode(former: Entry, present: Entry | undefined): Entry {
  return former.mode === '100644' && present?.mode === '100755' ? { ...former, mode: present.mode } : former;
}
