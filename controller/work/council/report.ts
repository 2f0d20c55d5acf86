import path from 'node:path';
import { SPECIALISTS, type Contribution, type Deliberation } from '../../../protocol/council';
import { oneLine, visible } from '../../../protocol/text';
import { runtimeFolder } from '../../support/runtime-folder';
import { replaceFile } from '../../support/files';

const TITLE_WIDTH = 100;
const SLUG_LENGTH = 40;

/** `withoutSynthesis` is the text to show while there is no synthesis. */
export function renderReport(
  { question, members, synthesis }: Deliberation,
  withoutSynthesis: string,
): string {
  const title = oneLine(question, TITLE_WIDTH);
  const failures = members.flatMap(({ name, answer, failure }) =>
    failure === null ? [] : [`- **${name}**${answer === null ? '' : ', in the second round'}: ${failure}`],
  );
  const blocks = [
    `# Council: ${title}`,
    ...(title === question ? [] : [question.replace(/^/gm, '> ')]),
    `${members.filter(({ answer }) => answer !== null).length} of ${members.length} members answered.`,
    ...(failures.length > 0 ? ['## Members that failed', failures.join('\n')] : []),
    '## Synthesis',
    synthesis ?? withoutSynthesis,
    ...members.flatMap(sectionOf),
  ];
  return visible(`${blocks.join('\n\n')}\n`);
}

function sectionOf({ name, answer, secondAnswer }: Contribution): string[] {
  if (answer === null) return [];
  const second = secondAnswer === null ? [] : ['### After reading the others', secondAnswer];
  return [`## The ${name}: ${SPECIALISTS[name]}`, answer, ...second];
}

export function reportName(question: string, id: string, date: Date): string {
  const words = question.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const slug = Array.from(words.join('-')).slice(0, SLUG_LENGTH).join('');
  return `${date.toISOString().slice(0, 10)}-${slug}-${id.slice(0, 6)}.md`.replace(/-+/g, '-');
}

/** Returns the file's path. */
export function saveReport(workspace: string, name: string, report: string): string {
  const folder = runtimeFolder(workspace, 'council');
  if (folder === null)
    throw new Error(`${workspace} is gone, or its .genie/council is behind a symbolic link`);
  const file = path.join(folder, name);
  replaceFile(file, report);
  return file;
}
