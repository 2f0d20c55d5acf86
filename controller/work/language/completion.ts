import {
  CompletionItemKind,
  Range,
  TextEdit,
  type CompletionItem,
  type Position,
} from 'vscode-languageserver';
import { KNOWN_PROVIDERS } from '../../../protocol/agents';
import { providerOf } from '../../providers/providers';
import { MAX_INLINE_LENGTH } from '../wishes/parser/blocks';
import { reachedFrom } from '../wishes/parser/graph';
import type { WishText } from './wish-text';

/** What has been typed of the list's last item. Prose, such as a remark in parentheses, is no item. */
const LAST_ITEM = /(?:^|[,+&]|\band\b) *((?:groups? +)?[\w.-]*)$/i;

/** A Provider label, and what has been typed of its value. */
const PROVIDER = /(?:^[\s>+*-]*|\*\*)[*_]*provider[*_]*:(?:[*_]+(?= |$))? *`?([\w-]*)$/i;

export function completionsAt(text: WishText, position: Position): CompletionItem[] {
  if (position.character > MAX_INLINE_LENGTH) return [];
  return providersAt(text, position) ?? groupsAt(text, position);
}

function providersAt(text: WishText, { line, character }: Position): CompletionItem[] | undefined {
  const written = text.textOf(line + 1);
  const typed = PROVIDER.exec(written.slice(Math.max(0, character - 80), character))?.[1];
  if (typed === undefined) return undefined;
  const start = character - typed.length;
  const end = character + (/^[\w-]*/.exec(written.slice(character))?.[0].length ?? 0);
  const space = /[ `]/.test(written.charAt(start - 1)) ? '' : ' ';
  return KNOWN_PROVIDERS.map((name) => ({
    label: name,
    kind: CompletionItemKind.EnumMember,
    labelDetails: { description: providerOf(name).label },
    textEdit: TextEdit.replace(Range.create(line, start, line, end), space + name),
  }));
}

/** The groups that a `depends-on` can still name: not its own, none twice, and none that would close a cycle. */
function groupsAt(text: WishText, position: Position): CompletionItem[] {
  const list = text.listAt(position);
  if (!list) return [];
  const written = text.textOf(list.line).slice(list.column, position.character);
  const typed = LAST_ITEM.exec(written)?.[1];
  if (typed === undefined || /\([^)]*$/.test(written)) return [];

  const start = position.character - typed.length;
  const end =
    position.character + (/^\w*/.exec(text.textOf(list.line).slice(position.character))?.[0].length ?? 0);
  const range = Range.create(position.line, start, position.line, end);
  const named = list.mentions.flatMap(({ column, groups }) => (column < start || column > end ? groups : []));
  const graph = new Map(text.groups.map(({ id, dependsOn }) => [id, new Set(dependsOn)]));
  const items = text.groups
    .filter(({ id }) => id !== list.group && !named.includes(id) && !reachedFrom(graph, [id]).has(list.group))
    .map(({ id, title }) => ({ label: `Group ${id}`, description: title, kind: CompletionItemKind.Module }));
  const none = { label: 'none', description: 'Starts at once', kind: CompletionItemKind.Keyword };
  return [...items, ...(written.trim() === typed.trim() ? [none] : [])].map(
    ({ label, description, kind }, index) => ({
      label,
      kind,
      labelDetails: { description },
      filterText: `${label} ${description}`,
      sortText: String(index).padStart(3, '0'),
      textEdit: TextEdit.replace(range, label),
    }),
  );
}
