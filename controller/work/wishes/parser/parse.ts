import { MAX_WISH_BYTES, MAX_WISH_GROUPS } from '../../../../protocol/limits';
import type { Wish, WishGroup } from '../../../../protocol/wishes';
import { readDocument, sourceOf, type Block, type Document } from './blocks';
import { Dependencies, type DependencyList } from './dependencies';
import { formatOfText, notMarkdown } from './formats';
import { reachedFrom } from './graph';
import { findGroups, type GroupSection } from './groups';
import { GroupIds } from './ids';
import { fieldsNamed } from './labels';
import { blocksOutside, checksOutside, checkWorkOutside } from './outside';
import { readProvider, warnOfUnreadProviders } from './provider';
import { Report } from './report';
import { bodyOf, sectionsOf, topicOf, type Section } from './sections';
import { stepsAmong } from './steps';
import { readStrategy, roleOf } from './strategy';
import { checkUnread } from './unread';
import { omitChecksOutside, readChecks } from './validation';

/** A wish, and where its parts stand in the text: what an editor needs. */
export interface LocatedWish {
  wish: Wish;
  groupRanges: { id: string; line: number; endLine: number }[];
  dependencyLists: DependencyList[];
}

export const WISH_TOO_LARGE = `A wish may have ${MAX_WISH_BYTES / 1024 / 1024} MiB at most. Split it, or move long material to files that it links to.`;

/** Never throws: what is wrong is in `diagnostics`. A wish without errors has at least one group, and no cycle. */
export function locateWish(markdown: string): LocatedWish {
  if (Buffer.byteLength(markdown) > MAX_WISH_BYTES) return refused(1, 'limit-exceeded', WISH_TOO_LARGE);
  const format = formatOfText(markdown);
  if (format !== undefined) return refused(1, 'not-markdown', notMarkdown(format));
  const document = readDocument(markdown);
  if (document.blocks.length === 0) {
    return refused(
      1,
      'empty-wish',
      "The wish is empty. Describe the work; 'genie wish new <slug>' writes an outline.",
    );
  }
  const report = new Report();
  const sections = sectionsOf(document);
  const found = findGroups(document, sections, report);
  const excess = found[MAX_WISH_GROUPS];
  if (excess) {
    const message = `A wish may have ${MAX_WISH_GROUPS} groups at most, and this one has ${found.length}. Split it.`;
    return refused(excess.line, 'limit-exceeded', message);
  }

  const ids = new GroupIds(
    found.map(({ id }) => id),
    found[0]?.word ?? 'group',
  );
  const strategy = readStrategy(document, sections, found, ids);
  const unassigned = found.length > 0 ? checkWorkOutside(document, sections, found, report) : [];
  const around = found.length > 0 ? blocksOutside(document, sections, [...found, ...unassigned]) : [];
  const steps = stepsAmong(sections);
  const { graph, lists } = new Dependencies({
    document,
    groups: found,
    steps,
    outside: around.flat(),
    ids,
    strategy,
    report,
  });

  // A plan of steps has its checks at the end. They go to the step that comes after all the others.
  const common = checksOutside(around);
  const last = found.find(
    ({ id, word }) => word !== 'group' && reachedFrom(graph, [id]).size === found.length - 1,
  );
  const groups = found.map((group): WishGroup => {
    const { id, title, line, endLine, fields } = group;
    const inherited = group === last ? common : [];
    return {
      id,
      title,
      line,
      dependsOn: [...(graph.get(id) ?? [])],
      ...checked(readChecks({ id, line, blocks: bodyOf(document, group), inherited }, report)),
      role: roleOf(fieldsNamed(fields, 'role')[0]?.value ?? '') ?? strategy.roles.get(id) ?? null,
      provider: readProvider(bodyOf(document, group), strategy.providers.get(id), report),
      text: sourceOf(document, line, endLine),
    };
  });
  if (!last)
    omitChecksOutside(
      common,
      groups.flatMap(({ checks }) => checks),
      report,
    );
  checkUnread(document, report);
  warnOfUnreadProviders(around.flat(), report, ['provider']);

  const outside = sections.filter(
    ({ start }) => !found.some((group) => group.start <= start && start < group.end),
  );
  const title = titleOf(outside);
  const wish: Wish = {
    title,
    summary: summaryOf(document, sections, outside),
    context: groups.length > 0 ? contextOf(document, found) : '',
    groups: groups.length > 0 ? groups : [wholeAsGroup(document, title, report)],
    hasQaCriteria: outside.some((section) => isQaCriteria(document, section)),
    diagnostics: report.diagnostics(),
    omissions: report.omissions(),
  };
  const groupRanges = found.map(({ id, line, endLine }) => ({ id, line, endLine }));
  return { wish, groupRanges, dependencyLists: lists };
}

function checked(checks: string[]): Pick<WishGroup, 'checks' | 'validation'> {
  return { checks, validation: checks.length > 0 ? checks.join('\n') : null };
}

function refused(line: number, code: string, message: string): LocatedWish {
  const diagnostics: Wish['diagnostics'] = [{ severity: 'error', line, code, message }];
  const wish = {
    title: '',
    summary: '',
    context: '',
    groups: [],
    hasQaCriteria: false,
    diagnostics,
    omissions: [],
  };
  return { wish, groupRanges: [], dependencyLists: [] };
}

function titleOf(sections: Section[]): string {
  const [first] = sections;
  const heading = sections.find(({ level }) => level === 1) ?? (first?.start === 0 ? first : undefined);
  return heading?.title.replace(/^\P{L}*wish ?(?::|[-–—] )\s*/iu, '') ?? '';
}

function summaryOf(document: Document, sections: Section[], outside: Section[]): string {
  const proseUnder = (topic: RegExp): string => {
    const section = outside.find((each) => topic.test(topicOf(each)));
    return section ? proseAfter(document, sections, section.start, () => true) : '';
  };
  // Before the first section, lines such as `**Status:** DRAFT` are not prose.
  const isOpening = (block: Block): boolean =>
    !/^(?:\*\*[^*]+(?::\*\*|\*\*:)|\w+: \S+$)/.test('raw' in block ? block.raw : '');
  return (
    proseUnder(/^(?:(?:executive )?summary|overview|tl;?dr|purpose):?$/i) ||
    proseAfter(document, sections, outside[0]?.start === 0 ? 0 : -1, isOpening) ||
    proseUnder(/^(?:the )?(?:problem|goal|why)\b/i)
  );
}

/** From the first paragraph after block `start` that `isProse`, to the next heading or rule. */
function proseAfter(
  document: Document,
  sections: Section[],
  start: number,
  isProse: (block: Block) => boolean,
): string {
  const end = sections.find((next) => next.start > start)?.start ?? document.blocks.length;
  const body = bodyOf(document, { start, end });
  const first = body.find((block) => block.kind === 'text' && !block.isWrapped && isProse(block));
  if (!first) return '';
  const after = body.find(({ kind, line }) => kind === 'rule' && line > first.line) ?? document.blocks[end];
  return sourceOf(document, first.line, (after?.line ?? Infinity) - 1);
}

function contextOf(document: Document, groups: GroupSection[]): string {
  return [...groups, undefined]
    .map((group, at) => sourceOf(document, (groups[at - 1]?.endLine ?? 0) + 1, (group?.line ?? Infinity) - 1))
    .filter((part) => part !== '')
    .join('\n\n');
}

function isQaCriteria(document: Document, section: Section): boolean {
  const topic = /^(?:qa|quality assurance)(?:[ -](?:acceptance )?(?:criteria|checklist|checks|plan)\b|:?$)/i;
  return topic.test(topicOf(section)) && bodyOf(document, section).some(({ kind }) => kind !== 'rule');
}

function wholeAsGroup(document: Document, title: string, report: Report): WishGroup {
  report.warn(
    1,
    'no-groups',
    'The wish has no groups, so it runs as one. To split the work, add headings such as "### Group 1: <title>".',
  );
  const checks = readChecks({ id: null, line: 1, blocks: document.blocks, inherited: [] }, report);
  return {
    id: '1',
    title,
    line: 1,
    dependsOn: [],
    ...checked(checks),
    role: null,
    provider: readProvider(document.blocks, undefined, report),
    text: sourceOf(document, 1, Infinity),
  };
}
