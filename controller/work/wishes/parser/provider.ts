import { KNOWN_PROVIDERS, type ProviderName } from '../../../../protocol/agents';
import { oneLine } from '../../../../protocol/text';
import { suggestion } from '../../../support/names';
import type { Block } from './blocks';
import { fieldsOf, labelOf, splitAtLabels, type Field } from './labels';
import { providerNamed, providerWords } from './provider-name';
import type { Report } from './report';

/** A label's value, or a table's cell. */
export interface Written {
  line: number;
  raw: string;
}

const UNSET = /^\W*(?:(?:the )?(?:team'?s? )?default|none|any|auto|tbd|n\/a)?\W*$/i;

/** The provider that a group's label names, or else its cell in the strategy's table. */
export function readProvider(
  blocks: Block[],
  cell: Written | undefined,
  report: Report,
): ProviderName | null {
  const fields = fieldsOf(blocks);
  const labels = fields.filter(({ name }) => name === 'provider').flatMap(writtenIn);
  const written = labels.length > 0 || !cell ? labels : [cell];
  const [first, ...others] = written.flatMap((each) => {
    const name = checked(each, report);
    return name ? { name, line: each.line } : [];
  });
  const rival = others.find(({ name }) => name !== first?.name);
  if (first && rival) {
    const message = `Line ${first.line} gives this group the provider ${first.name}. A group has one agent, so keep one of the two, or split the group.`;
    report.error(rival.line, 'duplicate-provider', message);
  }
  if (written.length === 0) warnOfUnreadProviders(blocks, report, ['provider', 'role']);
  return first?.name ?? null;
}

/** Warns of each line with one of these labels that names a provider, where that chooses none. */
export function warnOfUnreadProviders(blocks: Block[], report: Report, labels: Field['name'][]): void {
  for (const block of blocks.flatMap(splitAtLabels)) {
    const label = labelOf(block);
    const name = label && labels.includes(label.name) && providerNamed(label.value);
    if (!name) continue;
    const message = `This line does not choose a provider. For that, give each group a line of its own, "**Provider:** ${name}".`;
    report.warn(block.line, 'provider-not-read', message);
  }
}

/** Under an empty label, only a provider's name counts: a heading "Provider" may be about the code. */
function writtenIn({ block, value, body: [next] }: Field): Written[] {
  if (value !== '') return [{ line: block.line, raw: value }];
  return next?.kind === 'text' && providerNamed(next.raw) ? [{ line: next.line, raw: next.raw }] : [];
}

function checked({ line, raw }: Written, report: Report): ProviderName | undefined {
  const name = providerNamed(raw);
  const words = providerWords(raw);
  if (name !== undefined || UNSET.test(words)) return name;
  const message =
    `"${oneLine(words, 60)}" is no provider that a wish can use.${suggestion(words, KNOWN_PROVIDERS)} ` +
    `Name one of ${KNOWN_PROVIDERS.join(', ')}, without a model. If the line is not about who does the work, give it another label.`;
  report.error(line, 'unknown-provider', message);
  return undefined;
}
